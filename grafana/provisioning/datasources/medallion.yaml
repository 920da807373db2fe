# Grafana fills in each variable from its environment, and reads $$ as $.
apiVersion: 1

datasources:
  - name: Prometheus
    uid: medallion-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true

  - name: Loki
    uid: medallion-loki
    type: loki
    access: proxy
    url: http://loki:3100
    jsonData:
      derivedFields:
        - name: Dagster run
          matcherType: label
          matcherRegex: run_id
          url: ${MEDALLION_UI_URL}/runs/$${__value.raw}
          urlDisplayLabel: Open in Dagster

  - name: Ledger
    uid: medallion-ledger
    type: grafana-postgresql-datasource
    access: proxy
    url: postgres:5432
    user: medallion_monitor
    jsonData:
      database: medallion
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 5
    secureJsonData:
      password: $MEDALLION_MONITOR_PASSWORD  # Without braces, so that a $ in the password is not expanded too.
