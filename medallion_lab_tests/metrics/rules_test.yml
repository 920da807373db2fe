rule_files: [../../prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: an incident is one alert through new wording, a dead exporter and a dead ledger, until it closes
    interval: 1m
    input_series:
      - {series: 'up{job="medallion"}', values: 1 1 0x9 1 1 1 1 1}
      - {series: medallion_ledger_up, values: 1 1 stale _x9 0 0 1 1 1}
      - {series: medallion_daemon_heartbeat_age_seconds, values: 5 5 stale _x11 5 5 5}
      - series: medallion_incident_opened_timestamp_seconds{rule="r"}
        values: 0 0 stale _x11 0 stale
      - series: medallion_incident_info{rule="r", kind="quarantined", observed="3 fail", served="1"}
        values: 1 stale
      - series: medallion_incident_info{rule="r", kind="quarantined", observed="9 fail", served="2"}
        values: _ 1 stale _x11 1 stale
    promql_expr_test:
      - eval_time: 11m
        expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - &quarantined {labels: '{alertname="RecordsQuarantined"}', value: 1}
          - {labels: '{alertname="ExporterDown"}', value: 1}
      - eval_time: 13m
        expr: *firing
        exp_samples: [*quarantined, {labels: '{alertname="LedgerUnreachable"}', value: 1}]
      - eval_time: 14m
        expr: count_over_time(ALERTS{alertname="RecordsQuarantined"}[14m30s])
        exp_samples: [{labels: '{alertname="RecordsQuarantined", alertstate="firing", rule="r"}', value: 15}]
      - {eval_time: 15m, expr: *firing, exp_samples: []}

  - name: what still fails escalates after an hour if critical and after a day if an error
    interval: 4m
    input_series:
      - {series: medallion_ledger_up, values: 1x16}
      - {series: 'medallion_incident_opened_timestamp_seconds{rule="a"}', values: 0x16}
      - {series: 'medallion_incident_opened_timestamp_seconds{rule="b"}', values: -84600x16}
      - {series: 'medallion_incident_opened_timestamp_seconds{rule="c"}', values: -900000x16}
      - {series: 'medallion_incident_opened_timestamp_seconds{rule="d"}', values: 0x16}
      - {series: 'medallion_incident_info{rule="a", severity="critical", state="failing"}', values: 1x16}
      - {series: 'medallion_incident_info{rule="b", severity="error", state="failing"}', values: 1x16}
      - {series: 'medallion_incident_info{rule="c", severity="warning", state="failing"}', values: 1x16}
      - {series: 'medallion_incident_info{rule="d", severity="critical", state="mended"}', values: 1x16}
    promql_expr_test:
      - {eval_time: 29m, expr: &escalated 'count by (rule) (ALERTS{alertname="IncidentUnresolved"})', exp_samples: []}
      - {eval_time: 31m, expr: *escalated, exp_samples: [&b {labels: '{rule="b"}', value: 1}]}
      - {eval_time: 59m, expr: *escalated, exp_samples: [*b]}
      - {eval_time: 61m, expr: *escalated, exp_samples: [*b, {labels: '{rule="a"}', value: 1}]}

  - name: a daemon that stops beating alerts, and escalates after an hour
    interval: 1m
    input_series:
      - {series: 'up{job="medallion"}', values: 1x70}
      - {series: medallion_ledger_up, values: 1x70}
      - {series: medallion_daemon_heartbeat_age_seconds, values: 5+60x70}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}
      - {eval_time: 3m, expr: *firing, exp_samples: [&daemon {labels: '{alertname="DaemonDown"}', value: 1}]}
      - {eval_time: 65m, expr: *firing, exp_samples: [*daemon, {labels: '{alertname="OutageUnresolved"}', value: 1}]}

  - name: a daemon that never started alerts too
    interval: 1m
    input_series:
      - {series: 'up{job="medallion"}', values: 1x2}
      - {series: medallion_ledger_up, values: 1x2}
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: [*daemon]}

  - name: a stale product says how stale, and who sees it
    interval: 1m
    external_url: http://prometheus
    input_series:
      - {series: medallion_ledger_up, values: 1x3}
      - {series: 'medallion_served_version{product="shop"}', values: 41x3}
      - {series: 'medallion_freshness_limit_seconds{product="shop", dataset="orders"}', values: 93600x3}
      - {series: 'medallion_freshness_delay_seconds{product="shop", dataset="orders"}', values: 93600 97200 60}
      - series: medallion_dataset_info{product="shop", dataset="orders", owner="crm", gold="revenue", exposures="board"}
        values: 1x3
    alert_rule_test:
      - {eval_time: 0m, alertname: ProductStale, exp_alerts: []}
      - eval_time: 1m
        alertname: ProductStale
        exp_alerts:
          - exp_labels: {product: shop, dataset: orders, owner: crm, severity: error}
            exp_annotations:
              summary: "shop: the published data of orders is stale"
              expected: at most 1d 2h 0m 0s old
              observed: the newest published delivery is 1d 3h 0m 0s old
              served_version: "41"
              affected_gold: revenue
              affected_exposures: board
              next_step: "Look:  medallion status"
              runbook_url: http://prometheus/user/ProductStale.md
      - {eval_time: 2m, alertname: ProductStale, exp_alerts: []}
