# One group, because the order matters: an alert that silences others is sent before them.
groups:
  - name: medallion
    rules:
      # What was last known. While the ledger cannot be read each of these repeats itself, so that a restart or an
      # outage neither resolves an alert nor fires it again.

      # The value is the time at which the incident opened. `topk` is for a restart of Prometheus, after which
      # an incident's old and new wording are both visible for a few minutes.
      - record: medallion:incident
        expr: |
          topk by (product, layer, dataset, rule) (1,
            max without (job, instance) (
              medallion_incident_info
              * on (instance, product, layer, dataset, rule) group_left medallion_incident_opened_timestamp_seconds
            )
            or (medallion:incident unless on () medallion_ledger_up == 1)
          )

      - record: medallion:stale
        expr: |
          topk by (product, dataset) (1,
            max without (job, instance) (
              medallion_dataset_info
              * on (instance, product, dataset) group_left ()
              (medallion_freshness_delay_seconds > medallion_freshness_limit_seconds)
            )
            or (medallion:stale unless on () medallion_ledger_up == 1)
          )

      # The daemon beats every 30 s. One that never started has no heartbeat at all.
      - record: medallion:daemon_silent
        expr: |
          max(medallion_ledger_up == 1 unless on () medallion_daemon_heartbeat_age_seconds < 90)
          or (medallion:daemon_silent unless on () medallion_ledger_up == 1)

      # The platform.

      - alert: ExporterDown
        expr: absent(max(up{job="medallion"} == 1))
        for: 30s
        labels: &platform {owner: platform, severity: critical}
        annotations:
          summary: The exporter does not answer, so no new incident will be heard of
          next_step: "Start what has stopped:  make up , or  medallion up"
          runbook_url: "{{ $externalURL }}/user/ExporterDown.md"

      - alert: LedgerUnreachable
        expr: max(medallion_ledger_up) == 0
        for: 30s
        labels: *platform
        annotations:
          summary: The exporter cannot read the ledger in PostgreSQL
          next_step: "Look:  medallion status"
          runbook_url: "{{ $externalURL }}/user/LedgerUnreachable.md"

      - alert: DaemonDown
        expr: medallion:daemon_silent
        for: 1m
        labels: *platform
        annotations:
          summary: Dagster's daemon has no heartbeat, so new deliveries are not taken
          next_step: "Start what has stopped:  make up , or  medallion up"
          runbook_url: "{{ $externalURL }}/user/DaemonDown.md"

      # Incidents. An empty label is dropped: what may change while an incident is open is an annotation, and no part
      # of the alert's identity.

      # It reaches nobody. Alertmanager silences the alerts that have its product, layer, dataset and rule.
      - alert: IncidentExplained
        expr: max by (product, layer, dataset, rule) (medallion:incident{cause!=""})
        labels: {severity: none}
        annotations:
          summary: "{{ $labels.dataset }}: {{ $labels.rule }} fails because of another incident"
          runbook_url: "{{ $externalURL }}/user/IncidentExplained.md"

      - alert: RunFailed
        expr: medallion:incident{kind="run"}
        labels: &identity
          {kind: "", state: "", cause: "", expected: "", observed: "", served: "", gold: "", exposures: "",
           next_step: "", run_url: ""}
        annotations:
          <<: &facts
            expected: "{{ $labels.expected }}"
            observed: "{{ $labels.observed }}"
            served_version: "{{ $labels.served }}"
            affected_gold: "{{ $labels.gold }}"
            affected_exposures: "{{ $labels.exposures }}"
            next_step: "{{ $labels.next_step }}"
            run_url: "{{ $labels.run_url }}"
          summary: "{{ $labels.product }}: a run did not reach its end"
          runbook_url: "{{ $externalURL }}/user/RunFailed.md"

      - alert: SourceStopped
        expr: medallion:incident{kind="source"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: a source of {{ $labels.dataset }} is not delivering"
          runbook_url: "{{ $externalURL }}/user/SourceStopped.md"

      - alert: PartitionBlocked
        expr: medallion:incident{kind="blocked"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: {{ $labels.dataset }} is blocked by {{ $labels.rule }}"
          runbook_url: "{{ $externalURL }}/user/PartitionBlocked.md"

      - alert: CandidateRejected
        expr: medallion:incident{kind="rejected"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: {{ $labels.dataset }} is rejected by {{ $labels.rule }}"
          runbook_url: "{{ $externalURL }}/user/CandidateRejected.md"

      - alert: RecordsQuarantined
        expr: medallion:incident{kind="quarantined"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: records of {{ $labels.dataset }} are quarantined by {{ $labels.rule }}"
          runbook_url: "{{ $externalURL }}/user/RecordsQuarantined.md"

      - alert: RecordsHeld
        expr: medallion:incident{kind="held"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: records of {{ $labels.dataset }} are held by {{ $labels.rule }}"
          runbook_url: "{{ $externalURL }}/user/RecordsHeld.md"

      - alert: RuleFailing
        expr: medallion:incident{kind="observed"}
        labels: *identity
        annotations:
          <<: *facts
          summary: "{{ $labels.product }}: {{ $labels.dataset }} fails {{ $labels.rule }}, and goes on"
          runbook_url: "{{ $externalURL }}/user/RuleFailing.md"

      - alert: ProductStale
        expr: medallion:stale
        labels: {severity: error, gold: "", exposures: ""}
        annotations:
          affected_gold: "{{ $labels.gold }}"
          affected_exposures: "{{ $labels.exposures }}"
          summary: "{{ $labels.product }}: the published data of {{ $labels.dataset }} is stale"
          expected: >-
            {{ range printf "medallion_freshness_limit_seconds{product=%q, dataset=%q}" $labels.product $labels.dataset
            | query }}at most {{ .Value | humanizeDuration }} old{{ end }}
          observed: "the newest published delivery is {{ $value | humanizeDuration }} old"
          served_version: >-
            {{ range printf "medallion_served_version{product=%q}" $labels.product | query }}{{ .Value }}{{ end }}
          next_step: "Look:  medallion status"
          runbook_url: "{{ $externalURL }}/user/ProductStale.md"

      # Escalation. An incident's age is the ledger's, so no restart sets it back.

      - alert: IncidentUnresolved
        expr: |
          time() - medallion:incident{state="failing", severity="critical"} > 3600
          or time() - medallion:incident{state="failing", severity="error"} > 86400
        labels: *identity
        annotations:
          <<: *facts
          summary: >-
            {{ $labels.product }}: {{ $labels.dataset }} has failed {{ $labels.rule }}
            for {{ $value | humanizeDuration }}
          runbook_url: "{{ $externalURL }}/user/IncidentUnresolved.md"

      - alert: OutageUnresolved
        expr: time() - min(ALERTS_FOR_STATE{alertname=~"ExporterDown|LedgerUnreachable|DaemonDown"}) > 3600
        labels: *platform
        annotations:
          summary: "The exporter, the ledger or the daemon has been down for {{ $value | humanizeDuration }}"
          next_step: "Start what has stopped:  make up , or  medallion up"
          runbook_url: "{{ $externalURL }}/user/OutageUnresolved.md"
