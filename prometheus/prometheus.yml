# The host names are those of docker-compose.yml; `medallion up` derives a loopback version from this file.
# Alerts link to runbooks that Prometheus itself serves, so start it with
#   --web.user-assets=<this folder>/runbooks --web.external-url=<its address in a browser>
global:
  # With Alertmanager's group_wait, an incident reaches its owner in at most 25 s.
  scrape_interval: 10s
  scrape_timeout: 9s
  evaluation_interval: 5s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: medallion
    static_configs:
      - targets: ["exporter:9464"]
