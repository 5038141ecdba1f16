# The demo's closing tables, from the output of results.jq.

def shown($unit): if . == null then "-" else (. * 10 | round) as $n | "\($n / 10 | floor).\($n % 10) \($unit)" end;
def joules: if . == null then "-" else "\(round) J" end;
def saved: "\(100 * (1 - .energy_joules / .always_on_joules) | round)%";

# The first $left columns are text, and the others are numbers.
def table($left):
  map(map(tostring))
  | (transpose | map(map(length) | max)) as $widths
  | .[] | [to_entries[] | (" " * ($widths[.key] - (.value | length)) // "") as $gap
           | if .key < $left then .value + $gap else $gap + .value end] | join("  ");

"\n== Energy per job",
([["JOB", "NAME", "STATE", "HOSTS", "RAN", "CPU", "RESIZES", "MOVES", "ENERGY"],
  (.jobs + (.services | map(.state = "service")) | sort_by(.id)[]
   | [.id, .name, .state + (if .late then ", late" else "" end), (.hosts | join(",")),
      (.run_seconds | shown("s")), (.cpu_seconds | shown("s")), .resizes, .moves, (.energy_joules | joules)])]
 | table(4)),

(select(.moves > 0)
 | "\n== Moves",
   ([["JOB", "NAME", "FROM", "TO", "WHY", "TOOK", "OLD HOST OFF AFTER"],
     (.moved[] | [.job, .name, .from, .to, .reason, (.seconds, .source_off_after_seconds | shown("s"))])]
    | table(5))),

"\n== Energy per host, over \(.seconds | shown("s"))",
([["HOST", "WOKEN", "OFF", "WITH WATTLE", "ALL HOSTS ALWAYS ON", "SAVED"],
  (.hosts[], . + {name: "all", off_seconds: (.hosts | map(.off_seconds) | add)}
   | [.name, .power_ons, (.off_seconds | shown("s")), (.energy_joules | joules), (.always_on_joules | joules), saved])]
 | table(1)),

"",
"\(.jobs_done) of \(.jobs_submitted) jobs done, \(.jobs_failed) failed, \(.jobs_lost) lost; \(.resizes) resizes, \(.moves) move(s), \(.power_ons) power-ons, \(.power_offs) power-offs.",
"Measured: CPU time, by the kernel, and time off, by each host's BMC.",
"Modelled: every joule. A whole host draws \(.model.idle_watts) W idle, \(.model.cpu_watts) W more at full load, and \(.model.standby_watts) W off.",
"A job's energy is its part above idle. \"Always on\" does the same work over the same time, never off.",
"These hosts boot in a second and real ones take minutes, so this shows the mechanism, not your saving."
