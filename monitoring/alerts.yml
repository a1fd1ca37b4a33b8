groups:
  - name: penstock
    rules:
      - alert: PenstockListenerDead
        expr: penstock_state{state="dead"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Listener {{ $labels.listener }} on {{ $labels.instance }} has died"
          description: "Its cause, and whether it will be restarted, are in /actuator/penstock/{{ $labels.listener }}."

      - alert: PenstockBrokerUnreachable
        expr: penstock_state{state="unreachable"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Listener {{ $labels.listener }} on {{ $labels.instance }} can reach no broker"
          description: "The listener keeps trying. /actuator/penstock/{{ $labels.listener }} names the cause."

      - alert: PenstockStalled
        expr: penstock_state{state="stalled"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Listener {{ $labels.listener }} on {{ $labels.instance }} is stalled"
          description: "A restart will not help. /actuator/penstock/{{ $labels.listener }} names the record, partition or topic, and the cause."

      - alert: PenstockRecordsExpired
        expr: sum by (job, listener, group) (increase(penstock_expired_total[15m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "The broker's retention removed records that group {{ $labels.group }} had not read"

      - alert: PenstockProblemPersists
        expr: penstock_problems > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Listener {{ $labels.listener }} on {{ $labels.instance }} has been retrying something for 5 minutes"
          description: "For instance a missing topic or a refused dead letter. See /actuator/penstock/{{ $labels.listener }}."

      - alert: PenstockCircuitBreakerOpen
        expr: penstock_breaker_open == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Every record fails in listener {{ $labels.listener }} on {{ $labels.instance }}"
          description: "Something that the listener depends on is probably down."

      - alert: PenstockFallingBehind
        expr: max by (job, listener, group) (penstock_lag_age_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The oldest unfinished record of {{ $labels.listener }} is {{ $value | humanizeDuration }} old"

      - alert: PenstockGivingUpRecords
        expr: sum by (job, listener, group, outcome) (increase(penstock_records_total{outcome=~"dead-lettered|skipped"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Listener {{ $labels.listener }} has {{ $labels.outcome }} records"

      - alert: PenstockCommitsFailing
        expr: |
          rate(penstock_commits_failed_total[5m]) > 0
            and rate(penstock_commits_seconds_count[5m]) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No commit of {{ $labels.listener }} on {{ $labels.instance }} succeeds, so a restart would repeat records"

      - alert: PenstockTransactionsAborting
        expr: |
          rate(penstock_transactions_total{outcome="aborted"}[5m])
            > ignoring (outcome) rate(penstock_transactions_total{outcome="committed"}[5m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Most transactions of {{ $labels.listener }} on {{ $labels.instance }} are aborted, so its results are late"
          description: "Nothing is lost or repeated. The log and /actuator/penstock/{{ $labels.listener }} name the cause."

      - alert: PenstockRebalancingOften
        expr: increase(penstock_rebalances_seconds_count[15m]) > 20
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} keeps rebalancing"

      - alert: PenstockLeftPaused
        expr: penstock_state{state="paused"} == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Listener {{ $labels.listener }} on {{ $labels.instance }} has been paused for an hour"
