apiVersion: 1

providers:
  - name: medallion
    type: file
    folder: Medallion Lab
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards
