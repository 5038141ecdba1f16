# One Markdown table, named by $table, from the JSON of `wattle compare`.

# What the publication reports, in percent: energy against NPA, late and rejected tasks.
def published: [
  {name: "cvffc", energy: 68.3, late: 0.92, rejected: 13.78},
  {name: "rial", energy: 68.4, late: 1.96, rejected: 15.32},
  {name: "magnetic", energy: 54.3, late: 2.69, rejected: 14.48},
  {name: "round-robin", energy: 68.5, late: 0.14, rejected: 11.59},
  {name: "threshold", energy: 67.1, late: 0.67, rejected: 7.26},
  {name: "q-threshold", energy: 60.7, late: 0.86, rejected: 10.98},
  {name: "the method", energy: 40.8, late: 0.04, rejected: 1.3}
];

def fixed($decimals):
  (. * pow(10; $decimals) | round) as $units
  | ($units | fabs | tostring | "0" * ($decimals + 1 - length) + .) as $digits
  | (if $units < 0 then "-" else "" end) + $digits[:-$decimals] + "." + $digits[-$decimals:];
def percent($decimals): 100 * . | fixed($decimals);
def row: "| " + join(" | ") + " |";
def heading: row, "|" + ("---|" * length);

def policy($name): first(.policies[] | select(.name == $name)) // error("the experiment has no policy \($name)");
def scales: [.comparisons[].input | ltrimstr("generate:")];
def each(cell): [.comparisons[] | cell];
def mean(figure): each(figure) | add / length;

def of_npa($name): policy($name).savings[0].share // {mean: 0} | .mean |= 1 - .;
def energy($name): of_npa($name) | (.mean | percent(1)) + (if .ci95 then " ±" + (.ci95 | percent(1)) else "" end);
def shortfall($name; $share): mean(policy($name)[$share].mean) | percent(2);

# The published host has 68 cores, and a busy core is cheapest when all are busy: 336 W, less memory and links.
def least_share: policy("NPA") | .work_core_hours.mean * 0.336 / 68 / .energy_kwh.mean;
def load: .span_seconds.mean as $span | policy("NPA") | .work_core_hours.mean * 3600 / (.hosts * 68 * $span);

def energy_table:
  (["energy, % of NPA", "published"] + scales + ["mean"] | heading),
  (published[] as $row
   | [$row.name, ($row.energy | fixed(1))] + each(energy($row.name)) + [mean(of_npa($row.name).mean) | percent(1)]
   | row),
  (["*the least for all the work*", ""] + each(least_share | percent(1)) + [mean(least_share) | percent(1)] | row);

def service_table:
  (["% of tasks", "late: published", "late: here", "rejected: published", "rejected: here"] | heading),
  (["NPA", "", shortfall("NPA"; "late_share"), "", shortfall("NPA"; "rejected_share")] | row),
  (published[] as $row
   | [$row.name, ($row.late | fixed(2)), shortfall($row.name; "late_share"),
      ($row.rejected | fixed(2)), shortfall($row.name; "rejected_share")]
   | row);

def parts_table:
  (["energy, % of NPA"] + scales + ["late %", "rejected %", "moves a task"] | heading),
  (("the method", "sleep in place of off", "without power-off", "without scaling", "without migration",
    "without its placement") as $name
   | [$name] + each(energy($name)) + [shortfall($name; "late_share"), shortfall($name; "rejected_share")]
     + [mean(policy($name) | .moves.mean / .tasks.mean) | fixed(2)]
   | row);

def claims_table:
  def kwh($name): policy($name).energy_kwh.mean;
  (["%", "published"] + scales | heading),
  (["less energy with off than with sleep", "15 to 21"]
   + each(1 - kwh("the method") / kwh("sleep in place of off") | percent(1)) | row),
  (["of the saving is lost without scaling", "over 40"]
   + each((kwh("without scaling") - kwh("the method")) / (kwh("NPA") - kwh("the method")) | percent(1)) | row);

def fleet_table:
  (["hosts"] + each(.sweep.hosts) | heading),
  (["busy cores under NPA, %"] + each(load | percent(1)) | row),
  (["the method, kWh"] + each(policy("the method").energy_kwh.mean | fixed(1)) | row),
  (["the method, % of NPA"] + each(energy("the method")) | row);

if $table == "energy" then energy_table
elif $table == "service" then service_table
elif $table == "parts" then parts_table
elif $table == "claims" then claims_table
else fleet_table
end
