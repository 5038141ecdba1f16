# One Markdown table, named by $table, from the lines of an experiment's CSV.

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

def mean: add / length;
def with_interval:
  mean as $mean
  | ({"3": 4.303, "5": 2.776}[length | tostring] // error("no Student's t for \(length) seeds")) as $t
  | ((map(pow(. - $mean; 2)) | add) / (length - 1) / length | sqrt) as $error
  | "\($mean | percent(1)) ±\($t * $error | percent(1))";

def runs: [inputs | split(",")] | .[0] as $names | .[1:] | map([$names, map(tonumber? // .)] | transpose
  | map({key: .[0], value: .[1]}) | from_entries);
def of($name): map(select(.policy == $name));
def by_scale: group_by(.hosts)[];
def scales: [by_scale | .[0].input | ltrimstr("generate:")];

# Seed by seed, the energy of one policy over that of another, both up to the end of the longer run.
def against($name; $other):
  def kwh_until($span): .energy_kwh + .resting_watts * ($span - .span_seconds) / 3.6e6;
  [of($name), of($other)] | transpose | map((map(.span_seconds) | max) as $span | map(kwh_until($span)) | .[0] / .[1]);
# NPA counts only up to its own end, or a method would gain by being slow.
def of_npa($name): [of($name), of("NPA")] | transpose | map(.[0].energy_kwh / .[1].energy_kwh);

# A busy core is cheapest on a full host, which has 68 of them and draws at least 336 W.
def least_kwh: .work_core_hours * (1 - .rejected_work_share) * 0.336 / 68;
def over_least($name): of($name) | map(.energy_kwh / least_kwh) | mean | fixed(3);
def share($name; $column): of($name) | map(.[$column]) | mean | percent(2);

def energy_table:
  def least_share: of("NPA") | map(least_kwh / .energy_kwh);
  (["energy, % of NPA", "published", "here"] + scales + ["× the least"] | heading),
  (published[] as {$name, $energy}
   | [$name, ($energy | fixed(1)), (of_npa($name) | mean | percent(1))] + [by_scale | of_npa($name) | with_interval]
     + [over_least($name)]
   | row),
  (["*the least possible*", "", (least_share | mean | percent(1))] + [by_scale | least_share | with_interval] + ["1"]
   | row);

def service_table:
  (["% of tasks", "late, published", "late, here", "rejected, published", "rejected, here"] | heading),
  (["NPA", "", share("NPA"; "late_share"), "", share("NPA"; "rejected_share")] | row),
  (published[] as {$name, $late, $rejected}
   | [$name, ($late | fixed(2)), share($name; "late_share"), ($rejected | fixed(2)), share($name; "rejected_share")]
   | row);

def parts_table:
  (["% more energy than the method"] + scales + ["late %", "rejected %", "moves a task"] | heading),
  (("the method", "sleep in place of off", "without power-off", "without scaling", "without migration",
    "without its placement") as $name
   | [$name]
     + [by_scale | if $name == "the method" then "" else against($name; "the method") | map(. - 1) | with_interval end]
     + [share($name; "late_share"), share($name; "rejected_share"), (of($name) | map(.moves / .tasks) | mean | fixed(2))]
   | row);

def claims_table:
  def lost_without($name): [of_npa($name), of_npa("the method")] | transpose | map((.[0] - .[1]) / (1 - .[1]));
  (["%", "published"] + scales | heading),
  (["less energy with off than with sleep", "15 to 21"]
   + [by_scale | against("the method"; "sleep in place of off") | map(1 - .) | with_interval] | row),
  (["of the saving that is lost without scaling", "over 40"]
   + [by_scale | lost_without("without scaling") | with_interval] | row);

def fleet_table:
  (["hosts"] + [by_scale | .[0].hosts | tostring] | heading),
  (["busy cores under NPA, %"]
   + [by_scale | of("NPA") | map(.work_core_hours * 3600 / (.hosts * 68 * .span_seconds)) | mean | percent(1)] | row),
  (["the method, kWh"] + [by_scale | of("the method") | map(.energy_kwh) | mean | fixed(1)] | row),
  (["the method, % of NPA"] + [by_scale | of_npa("the method") | with_interval] | row);

runs
| if $table == "energy" then energy_table
  elif $table == "service" then service_table
  elif $table == "parts" then parts_table
  elif $table == "claims" then claims_table
  else fleet_table
  end
