# docs/monitoring.md says what to do about each. `critical` is meant to page, and `warning` to wait for the morning.
#
# Only the coordinator knows whether a host of the cluster should be up, so no rule pages because such a host's
# target is down. A wrong `host` label, or a coordinator that is down, then cannot make a host that is off page.
groups:
  - name: wattle-coordinator
    rules:
      # A standby serves no page, so it is not down while another with its label `cluster` leads.
      - alert: WattleCoordinatorDown
        expr: |
          (up{job="wattle-coordinator"} == 0 unless on (cluster) wattle_coordinator_loop_up{cluster!=""} == 1)
          or wattle_coordinator_loop_up == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The coordinator at {{ $labels.instance }} does not answer. Nothing starts, and no host wakes.

      - alert: WattleStoreTakesNoWrites
        expr: wattle_store_up == 0 or wattle_store_wait_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The coordinator cannot write its store. Nothing new starts.

      - alert: WattleStoreNearlyFull
        expr: wattle_store_free_bytes < 512 * 1024 * 1024
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The store's disk has {{ $value | humanize1024 }}B left.

      # Nothing is lost in a panic, but every host stays on.
      - alert: WattlePanicLeftOn
        expr: wattle_panic == 1
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: wattle has been in a panic for hours. Nothing is resized, moved or switched off.

      - alert: WattleMovesFail
        expr: increase(wattle_moves_total{result="failed"}[6h]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: Moves keep failing. Their tasks go on where they were, and keep those hosts on.

      # A long queue on a full cluster is only a busy week.
      - alert: WattleQueueStarving
        expr: |
          wattle_queue_longest_wait_seconds > 3600
            and wattle_cluster_claimed_cores <= 0.5 * sum without (state) (wattle_cluster_cores)
          or wattle_queue_longest_wait_seconds > 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A task has waited for {{ $value | humanizeDuration }}.

  - name: wattle-hosts
    rules:
      - alert: WattleHostSilent
        expr: |
          wattle_host_state{state="silent"}
          unless on (instance, host) (wattle_host_drained or wattle_host_held{hold="off"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} should be on, and does not report."

      - alert: WattleHostDoesNotWake
        expr: wattle_host_fault{kind="wake"} unless on (instance, host) wattle_host_drained
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} was switched on, and has not come up."

      - alert: WattleHostDoesNotGoOff
        expr: wattle_host_fault{kind="shutdown"} unless on (instance, host) wattle_host_drained
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} agreed to shut down, and is not off."

      - alert: WattleHostFault
        expr: wattle_host_fault{kind!~"wake|shutdown"} unless on (instance, host) wattle_host_drained
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has a fault: {{ $labels.kind }}."

  - name: wattle-agents
    rules:
      - alert: WattleAgentDown
        expr: up{job="wattle-agent-alone"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The agent of {{ $labels.host }} does not answer.

      - alert: WattleAgentNotScraped
        expr: up{job="wattle-agent"} == 0 and on (host) wattle_host_state{state="on"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} reports to the coordinator, but Prometheus cannot reach its agent."

      # The other rules trust a target's job and host, so this one checks both while the agent is up.
      - alert: WattleTargetMislabelled
        expr: |
          group by (job, instance, host) (
            wattle_coordinator_up{job="wattle-agent-alone"}
            or (wattle_agent_build_info{job="wattle-agent"} unless on (instance) wattle_coordinator_up)
            or (
              wattle_coordinator_up{job="wattle-agent"}
              unless on (host) wattle_host_state
              unless on () (
                (up{job="wattle-coordinator"} == 0 unless on (cluster) wattle_coordinator_loop_up{cluster!=""} == 1)
                or wattle_coordinator_loop_up == 0
              )
            )
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is in the wrong job, or no coordinator has a host {{ $labels.host }}."

      - alert: WattleMeterDown
        expr: wattle_meter_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.source }} meter of {{ $labels.host }} cannot be read. Its energy is not counted.

      # In a cluster this is the fault not_ready. A host that never had an engine only meters.
      - alert: WattleEngineDown
        expr: wattle_engine_up{job="wattle-agent-alone"} == 0 and max_over_time(wattle_engine_up[1d]) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The container engine of {{ $labels.host }} has stopped answering.

      - alert: WattleLimitsNotWritten
        expr: increase(wattle_limit_failures_total[30m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agent of {{ $labels.host }} could not write a CPU limit.

      # A batch task is meant to run against its limit, and a limit that wattle did not set is its owner's choice.
      - alert: WattleServiceThrottled
        expr: |
          rate(wattle_container_cpu_throttled_periods_total[5m]) / rate(wattle_container_cpu_periods_total[5m]) > 0.25
          and on (instance, container) wattle_container_info{kind="service"}
          and on (instance, container) wattle_container_resizable == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.container }} on {{ $labels.host }} hits its CPU limit in
            {{ $value | humanizePercentage }} of periods.
