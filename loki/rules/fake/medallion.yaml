groups:
  - name: medallion-logs
    rules:
      # The metrics show what is open now. An incident that closes each time before it escalates shows only here.
      - alert: IncidentKeepsReturning
        expr: |
          sum by (product, dataset, rule, owner) (
            count_over_time(
              {job="medallion", stream="journal", level="warning"} | json | kind = "incident" [24h]
            )
          ) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.product }}: {{ $labels.rule }} of {{ $labels.dataset }} keeps failing again"
          expected: fewer than 3 incidents for one rule in 24 hours
          observed: "{{ $value }} incidents in 24 hours"
          next_step: "Mend the cause, not only the records. Look:  medallion history"
          runbook_url: docs/dashboards.md#incidentkeepsreturning
