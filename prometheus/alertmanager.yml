# Routes for the lab's owners. Every receiver here is the exporter's local one; docs/alerts.md shows real ones.
# The host name is that of docker-compose.yml; `medallion up` derives a loopback version from this file.
route:
  receiver: unassigned  # An owner who has no route is still heard.
  # One group for each incident, with all its partitions and records. A wider group is sent again, whole, whenever
  # any of its alerts fires or resolves.
  group_by: [alertname, product, layer, dataset, rule]
  # Longer than Prometheus's evaluation interval, so that a cause is known before its consequence is sent.
  group_wait: 10s
  group_interval: 10s
  repeat_interval: 24h
  routes:
    - matchers: ['alertname="IncidentExplained"']
      receiver: nobody
    - matchers: ['alertname=~"IncidentUnresolved|OutageUnresolved"']
      receiver: escalation
      repeat_interval: 4h
    - matchers: ['owner="sales-data"']
      receiver: sales-data
      routes: [{matchers: ['severity="critical"'], receiver: sales-data-urgent}]
    - matchers: ['owner="crm"']
      receiver: crm
      routes: [{matchers: ['severity="critical"'], receiver: crm-urgent}]
    - matchers: ['owner="finance"']
      receiver: finance
      routes: [{matchers: ['severity="critical"'], receiver: finance-urgent}]
    - matchers: ['owner="logistics"']
      receiver: logistics
      routes: [{matchers: ['severity="critical"'], receiver: logistics-urgent}]
    - matchers: ['owner="platform"']
      receiver: platform
      routes: [{matchers: ['severity="critical"'], receiver: platform-urgent}]
    - matchers: ['severity="critical"']
      receiver: unassigned-urgent

inhibit_rules:
  # The exporter works out from the ledger which incidents follow from another.
  - source_matchers: ['alertname="IncidentExplained"']
    target_matchers: ['alertname!="IncidentExplained"']
    equal: [product, layer, dataset, rule]
  # Whatever holds back publication explains why a product is stale.
  - source_matchers: ['alertname=~"RunFailed|SourceStopped|PartitionBlocked|CandidateRejected"']
    target_matchers: ['alertname="ProductStale"']
    equal: [product]
  - source_matchers: ['alertname="DaemonDown"']
    target_matchers: ['alertname="ProductStale"']
  # Without the ledger, every other alert is only what was last known.
  - source_matchers: ['alertname=~"ExporterDown|LedgerUnreachable"']
    target_matchers: ['alertname!~"ExporterDown|LedgerUnreachable|OutageUnresolved"']

receivers:
  - name: nobody
  - {name: escalation, webhook_configs: [{url: "http://exporter:9464/alerts/escalation"}]}
  - {name: sales-data, webhook_configs: [{url: "http://exporter:9464/alerts/sales-data"}]}
  - {name: sales-data-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/sales-data-urgent"}]}
  - {name: crm, webhook_configs: [{url: "http://exporter:9464/alerts/crm"}]}
  - {name: crm-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/crm-urgent"}]}
  - {name: finance, webhook_configs: [{url: "http://exporter:9464/alerts/finance"}]}
  - {name: finance-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/finance-urgent"}]}
  - {name: logistics, webhook_configs: [{url: "http://exporter:9464/alerts/logistics"}]}
  - {name: logistics-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/logistics-urgent"}]}
  - {name: platform, webhook_configs: [{url: "http://exporter:9464/alerts/platform"}]}
  - {name: platform-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/platform-urgent"}]}
  - {name: unassigned, webhook_configs: [{url: "http://exporter:9464/alerts/unassigned"}]}
  - {name: unassigned-urgent, webhook_configs: [{url: "http://exporter:9464/alerts/unassigned-urgent"}]}
