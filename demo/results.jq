# The demo's results, from `wattle jobs --json`, `wattle events --json`, and `wattle hosts --json` before and after the jobs.

# The demo cancels these at its end.
def endless: .kind == "service" or .state == "cancelled";
def total(f): map(f) | add // 0;
def grown(f): (.after | f) - (.before | f);
def seconds: (.[:19] + "Z" | fromdate) + ("0" + .[19:-1] | tonumber);
def row: {id, name, state, late, hosts, run_seconds, cpu_seconds, resizes, moves, energy_joules};

# Each move that was done, with the event that began it and the next time that its source went off.
def moved($events; $jobs):
  $events[] | select(.kind == "task.moved") as $done
  | ($events | map(select(.kind == "task.moving" and .job == $done.job and .id < $done.id)) | last) as $begun
  | ($events | map(select(.kind == "host.off" and .host == $begun.host and .id > $done.id)) | first) as $off
  | {job, name: ($jobs[] | select(.id == $done.job) | .name),
     from: $begun.host,
     to: .host,
     reason: ($begun.text | split(": ") | last),
     seconds: ((.time | seconds) - ($begun.time | seconds)),
     source_off_after_seconds: (if $off then ($off.time | seconds) - (.time | seconds) else null end)};

($milliseconds / 1000) as $seconds
| $jobs[0] as $all
| ($all | map(select(endless | not))) as $jobs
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
| . + {resizes: ($all | total(.resizes)),
       moves: ($all | total(.moves)),
       power_offs: ($hosts | total(.power_offs)),
       power_ons: ($hosts | total(.power_ons)),
       seconds: $seconds,
       energy_joules: ($hosts | total(.energy_joules)),
       always_on_joules: ($hosts | total(.always_on_joules)),
       energy_source: "model",
       energy_scope: "host",
       model: {idle_watts: $after[0][0].idle_watts, cpu_watts: $cpu_watts, standby_watts: $standby_watts},
       jobs: ($jobs | map(row)),
       services: ($all | map(select(endless) | row)),
       moved: [moved($events[0]; $all)],
       hosts: $hosts}
