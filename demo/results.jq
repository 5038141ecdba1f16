# The demo's results, from `wattle jobs --json` and from `wattle hosts --json` before and after the jobs.

def total(f): map(f) | add // 0;
def grown(f): (.after | f) - (.before | f);

($milliseconds / 1000) as $seconds
| $jobs[0] as $jobs
| [$before[0][] as $old | $after[0][] | select(.name == $old.name) | {before: $old, after: .}
   | .after.idle_watts as $idle
   | grown(.power.verified_off_seconds) as $off
   | grown(.energy | total(.containers_joules + .system_joules)) as $work
   # A host draws its idle power whenever its BMC has not said "off", also while no agent is there to count.
   | {name: .after.name,
      power_ons: grown(.power.ons),
      power_offs: grown(.power.offs),
      off_seconds: $off,
      work_joules: $work,
      energy_joules: ($work + $idle * ($seconds - $off) + $standby_watts * $off),
      always_on_joules: ($work + $idle * $seconds)}
  ] as $hosts
| {jobs_submitted: $submitted,
   jobs_done: ($jobs | map(select(.state == "done")) | length),
   jobs_failed: ($jobs | map(select(.finished and .state != "done" and .state != "unknown")) | length)}
| .jobs_lost = .jobs_submitted - .jobs_done - .jobs_failed
| . + {resizes: ($jobs | total(.resizes)),
       power_offs: ($hosts | total(.power_offs)),
       power_ons: ($hosts | total(.power_ons)),
       seconds: $seconds,
       energy_joules: ($hosts | total(.energy_joules)),
       always_on_joules: ($hosts | total(.always_on_joules)),
       energy_source: "model",
       energy_scope: "host",
       model: {idle_watts: $after[0][0].idle_watts, cpu_watts: $cpu_watts, standby_watts: $standby_watts},
       jobs: ($jobs | map({id, name, state, late, hosts, run_seconds, cpu_seconds, resizes, energy_joules})),
       hosts: $hosts}
