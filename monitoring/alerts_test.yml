# promtool test rules monitoring/alerts_test.yml
#
# Each case asks for all that fires, so a rule that fires where it should not fails too. Values are a minute apart.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a host that goes off, stays off and wakes raises nothing, under its own name or a wrong one
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-coordinator",instance="c"}', values: 1x90}
      - {series: 'wattle_host_state{instance="c",host="a",state="on"}', values: 1x4 stale _x64 1x19}
      - {series: 'wattle_host_state{instance="c",host="a",state="off"}', values: _x5 1x54 stale}
      - {series: 'wattle_host_state{instance="c",host="a",state="waking"}', values: _x60 1x9 stale}
      - {series: 'up{job="wattle-agent",instance="a:1",host="a"}', values: 1x4 0x65 1x19}
      - {series: 'up{job="wattle-agent",instance="b:1",host="misspelt"}', values: 0x90}
      - {series: 'wattle_meter_up{job="wattle-agent",instance="a:1",host="a"}', values: 1x3 0 stale}
    promql_expr_test:
      - expr: &ever_fired count by (alertname, severity, host) (max_over_time(ALERTS{alertstate="firing"}[2d]))
        eval_time: 90m
        exp_samples: []

  - name: a coordinator that is down pages once, and its hosts that are off still do not
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-coordinator",instance="c"}', values: 1x4 0x55}
      - {series: 'wattle_host_state{instance="c",host="a",state="off"}', values: 1x4 stale}
      - {series: 'wattle_host_state{instance="c",host="b",state="on"}', values: 1x4 stale}
      - {series: 'up{job="wattle-agent",instance="a:1",host="a"}', values: 0x60}
      - {series: 'wattle_coordinator_up{job="wattle-agent",instance="b:1",host="b"}', values: 1x4 0x55}
    promql_expr_test:
      - {expr: *ever_fired, eval_time: 7m, exp_samples: []}
      - expr: *ever_fired
        eval_time: 60m
        exp_samples: [{labels: '{alertname="WattleCoordinatorDown",severity="critical"}', value: 1}]

  - name: a standby and a takeover neither page nor hide a wrong name, but a cluster with no leader pages
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-coordinator",instance="c",cluster="lab"}', values: 1x19 0x40}
      - {series: 'wattle_coordinator_loop_up{instance="c",cluster="lab"}', values: 1x19 stale}
      - {series: 'up{job="wattle-coordinator",instance="d",cluster="lab"}', values: 0x20 1x19 0x19}
      - {series: 'wattle_coordinator_loop_up{instance="d",cluster="lab"}', values: _x21 1x19 stale}
      - {series: 'wattle_coordinator_up{job="wattle-agent",instance="b:1",host="misspelt"}', values: 1x60}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 40m
        exp_samples: [{labels: '{alertname="WattleTargetMislabelled",severity="warning",host="misspelt"}', value: 1}]
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{alertname="WattleCoordinatorDown"}', value: 2}]

  - name: the leader of one cluster does not stand for another's
    interval: 1m
    input_series:
      - {series: 'wattle_coordinator_loop_up{instance="c",cluster="lab"}', values: 1x20}
      - {series: 'up{job="wattle-coordinator",instance="d",cluster="farm"}', values: 0x20}
      - {series: 'wattle_coordinator_loop_up{instance="e"}', values: 1x20}
      - {series: 'up{job="wattle-coordinator",instance="f"}', values: 0x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples: [{labels: '{alertname="WattleCoordinatorDown",severity="critical"}', value: 2}]

  - name: a coordinator whose loop hangs is down
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-coordinator",instance="c"}', values: 1x20}
      - {series: 'wattle_coordinator_loop_up{job="wattle-coordinator",instance="c"}', values: 0x20}
      - {series: 'wattle_coordinator_up{job="wattle-agent",instance="b:1",host="b"}', values: 0x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples: [{labels: '{alertname="WattleCoordinatorDown",severity="critical"}', value: 1}]

  - name: a short panic and one failed move raise nothing, but a forgotten panic and three failed moves warn
    interval: 1m
    input_series:
      - {series: 'wattle_panic{instance="c"}', values: 1x59 0x9 1x260}
      - {series: 'wattle_moves_total{instance="c",result="failed"}', values: 0x9 1x289 3x30}
      - {series: 'wattle_moves_total{instance="c",result="done"}', values: 0+1x330}
    promql_expr_test:
      - {expr: *ever_fired, eval_time: 290m, exp_samples: []}
      - expr: *ever_fired
        eval_time: 330m
        exp_samples:
          - {labels: '{alertname="WattlePanicLeftOn",severity="warning"}', value: 1}
          - {labels: '{alertname="WattleMovesFail",severity="warning"}', value: 1}

  - name: a store that refuses writes, one that hangs, and one that is nearly full
    interval: 1m
    input_series:
      - {series: 'wattle_store_up{instance="refuses"}', values: 1 0x19}
      - {series: 'wattle_store_up{instance="hangs"}', values: 1x20}
      - {series: 'wattle_store_wait_seconds{instance="hangs"}', values: 0+60x20}
      - {series: 'wattle_store_up{instance="hiccup"}', values: 1 0 1x18}
      - {series: 'wattle_store_wait_seconds{instance="hiccup"}', values: 0 60 0x18}
      - {series: 'wattle_store_free_bytes{instance="hiccup"}', values: 1073741824x20}
      - {series: 'wattle_store_free_bytes{instance="refuses"}', values: 1048576x20}
    alert_rule_test:
      - alertname: WattleStoreTakesNoWrites
        eval_time: 1m
      - alertname: WattleStoreTakesNoWrites
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: refuses}
            exp_annotations: &no_writes {summary: The coordinator cannot write its store. Nothing new starts.}
          - {exp_labels: {severity: critical, instance: hangs}, exp_annotations: *no_writes}
      - alertname: WattleStoreNearlyFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: refuses}
            exp_annotations: {summary: The store's disk has 1MiB left.}

  - name: a queue starves beside free cores, or after a day
    interval: 1m
    input_series:
      - {series: 'wattle_queue_longest_wait_seconds{instance="free"}', values: 7200x20}
      - {series: 'wattle_cluster_claimed_cores{instance="free"}', values: 8x20}
      - {series: 'wattle_cluster_cores{instance="free",state="on"}', values: 8x20}
      - {series: 'wattle_cluster_cores{instance="free",state="off"}', values: 24x20}
      - {series: 'wattle_queue_longest_wait_seconds{instance="full"}', values: 7200x20}
      - {series: 'wattle_cluster_claimed_cores{instance="full"}', values: 30x20}
      - {series: 'wattle_cluster_cores{instance="full",state="on"}', values: 32x20}
      - {series: 'wattle_queue_longest_wait_seconds{instance="booting"}', values: 600x20}
      - {series: 'wattle_cluster_claimed_cores{instance="booting"}', values: 0x20}
      - {series: 'wattle_cluster_cores{instance="booting",state="waking"}', values: 32x20}
      - {series: 'wattle_queue_longest_wait_seconds{instance="days"}', values: 172800x20}
    alert_rule_test:
      - alertname: WattleQueueStarving
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: free}
            exp_annotations: {summary: A task has waited for 2h 0m 0s.}
          - exp_labels: {severity: warning, instance: days}
            exp_annotations: {summary: A task has waited for 2d 0h 0m 0s.}

  - name: a silent host pages, unless it only reboots or an operator has taken it out
    interval: 1m
    input_series:
      - {series: 'wattle_host_state{instance="c",host="a",state="silent"}', values: 1x20}
      - {series: 'wattle_host_held{instance="c",host="a",hold="on"}', values: 1x20}
      - {series: 'up{job="wattle-agent",instance="a:1",host="a"}', values: 0x20}
      - {series: 'wattle_host_state{instance="c",host="reboots",state="silent"}', values: 1x3 stale}
      - {series: 'wattle_host_state{instance="c",host="drained",state="silent"}', values: 1x20}
      - {series: 'wattle_host_drained{instance="c",host="drained"}', values: 1x20}
      - {series: 'wattle_host_state{instance="c",host="held",state="silent"}', values: 1x20}
      - {series: 'wattle_host_held{instance="c",host="held",hold="off"}', values: 1x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples: [{labels: '{alertname="WattleHostSilent",severity="critical",host="a"}', value: 1}]

  - name: each fault has one alert, and a drained host has none
    interval: 1m
    input_series:
      - {series: 'wattle_host_fault{instance="c",host="a",kind="wake"}', values: 1x20}
      - {series: 'wattle_host_fault{instance="c",host="b",kind="shutdown"}', values: 1x20}
      - {series: 'wattle_host_fault{instance="c",host="c",kind="not_ready"}', values: 1x20}
      - {series: 'wattle_host_fault{instance="c",host="starts",kind="not_ready"}', values: 1x3 stale}
      - {series: 'wattle_host_fault{instance="c",host="d",kind="wake"}', values: 1x20}
      - {series: 'wattle_host_fault{instance="c",host="d",kind="shutdown"}', values: 1x20}
      - {series: 'wattle_host_fault{instance="c",host="d",kind="switch"}', values: 1x20}
      - {series: 'wattle_host_drained{instance="c",host="d"}', values: 1x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WattleHostDoesNotWake",severity="critical",host="a"}', value: 1}
          - {labels: '{alertname="WattleHostDoesNotGoOff",severity="warning",host="b"}', value: 1}
          - {labels: '{alertname="WattleHostFault",severity="warning",host="c"}', value: 1}

  - name: a host that is on, behind a firewall, only warns
    interval: 1m
    input_series:
      - {series: 'wattle_host_state{instance="c",host="a",state="on"}', values: 1x20}
      - {series: 'up{job="wattle-agent",instance="a:1",host="a"}', values: 0x20}
      - {series: 'wattle_host_state{instance="c",host="b",state="on"}', values: 1x20}
      - {series: 'up{job="wattle-agent",instance="b:1",host="b"}', values: 1x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples: [{labels: '{alertname="WattleAgentNotScraped",severity="warning",host="a"}', value: 1}]

  - name: a target under a wrong name or in the wrong job is found while it is up
    interval: 1m
    input_series:
      - {series: 'wattle_host_state{instance="c",host="a",state="on"}', values: 1x20}
      - {series: 'wattle_agent_build_info{job="wattle-agent",instance="a:1",host="a"}', values: 1x20}
      - {series: 'wattle_coordinator_up{job="wattle-agent",instance="a:1",host="a"}', values: 1x20}
      - {series: 'wattle_coordinator_up{job="wattle-agent",instance="b:1",host="misspelt"}', values: 1x20}
      - {series: 'wattle_coordinator_up{job="wattle-agent-alone",instance="m:1",host="member"}', values: 1x20}
      - {series: 'wattle_agent_build_info{job="wattle-agent",instance="l:1",host="loner"}', values: 1x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="WattleTargetMislabelled",severity="warning",host="misspelt"}', value: 1}
          - {labels: '{alertname="WattleTargetMislabelled",severity="warning",host="member"}', value: 1}
          - {labels: '{alertname="WattleTargetMislabelled",severity="warning",host="loner"}', value: 1}

  - name: agents with no coordinator anywhere
    interval: 1m
    input_series:
      - {series: 'up{job="wattle-agent-alone",instance="w:1",host="well"}', values: 1x4 0x2 1x22}
      - {series: 'wattle_agent_build_info{job="wattle-agent-alone",instance="w:1",host="well"}', values: 1x30}
      - {series: 'wattle_meter_up{job="wattle-agent-alone",host="well"}', values: 0x2 1x27}
      - {series: 'wattle_engine_up{job="wattle-agent-alone",host="well"}', values: 1x30}
      - {series: 'wattle_engine_up{job="wattle-agent-alone",host="only-meters"}', values: 0x30}
      - {series: 'wattle_limit_failures_total{job="wattle-agent-alone",host="well"}', values: 3x9 0x20}
      - {series: 'up{job="wattle-agent-alone",instance="a:1",host="a"}', values: 1 0x29}
      - {series: 'wattle_meter_up{job="wattle-agent-alone",host="b",source="ipmi"}', values: 1 0x29}
      - {series: 'wattle_engine_up{job="wattle-agent-alone",host="c"}', values: 1 0x29}
      - {series: 'wattle_limit_failures_total{job="wattle-agent-alone",host="d"}', values: 0x9 1x20}
    promql_expr_test:
      - expr: *ever_fired
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="WattleAgentDown",severity="critical",host="a"}', value: 1}
          - {labels: '{alertname="WattleMeterDown",severity="warning",host="b"}', value: 1}
          - {labels: '{alertname="WattleEngineDown",severity="warning",host="c"}', value: 1}
          - {labels: '{alertname="WattleLimitsNotWritten",severity="warning",host="d"}', value: 1}

  - name: only a service that wattle resizes counts as throttled
    interval: 1m
    input_series:
      - {series: 'wattle_container_cpu_periods_total{host="a",container="web"}', values: 0+600x20}
      - {series: 'wattle_container_cpu_throttled_periods_total{host="a",container="web"}', values: 0+300x20}
      - {series: 'wattle_container_info{host="a",container="web",kind="service"}', values: 1x20}
      - {series: 'wattle_container_resizable{host="a",container="web"}', values: 1x20}
      - {series: 'wattle_container_cpu_periods_total{host="a",container="calm"}', values: 0+600x20}
      - {series: 'wattle_container_cpu_throttled_periods_total{host="a",container="calm"}', values: 0+30x20}
      - {series: 'wattle_container_info{host="a",container="calm",kind="service"}', values: 1x20}
      - {series: 'wattle_container_resizable{host="a",container="calm"}', values: 1x20}
      - {series: 'wattle_container_cpu_periods_total{host="a",container="render"}', values: 0+600x20}
      - {series: 'wattle_container_cpu_throttled_periods_total{host="a",container="render"}', values: 0+600x20}
      - {series: 'wattle_container_info{host="a",container="render",kind="batch"}', values: 1x20}
      - {series: 'wattle_container_resizable{host="a",container="render"}', values: 1x20}
      - {series: 'wattle_container_cpu_periods_total{host="a",container="advised"}', values: 0+600x20}
      - {series: 'wattle_container_cpu_throttled_periods_total{host="a",container="advised"}', values: 0+600x20}
      - {series: 'wattle_container_info{host="a",container="advised",kind="service"}', values: 1x20}
      - {series: 'wattle_container_resizable{host="a",container="advised"}', values: 0x20}
    alert_rule_test:
      - alertname: WattleServiceThrottled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, host: a, container: web}
            exp_annotations: {summary: web on a hits its CPU limit in 50% of periods.}
