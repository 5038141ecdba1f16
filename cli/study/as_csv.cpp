#include "cli/study/as_csv.hpp"

#include <fmt/format.h>

#include "cli/study/measures.hpp"
#include "report/table.hpp"

namespace wattle::study {
namespace {

Assignments row_of(const Plan& plan, const Trial& trial, std::size_t seed) {
  Assignments row{{"input", report::csv_cell(trial.input->name)},
                  {"policy", report::csv_cell(trial.name)},
                  {"seed", std::to_string(plan.seeds[seed])},
                  {"depends_on_seed", trial.depends_on_seed ? "true" : "false"}};
  const sim::RunResult& result = trial.runs[seed]->result;
  for (const auto measures : {energy_measures(), service_measures()})
    for (const Measure& measure : measures)
      row.push_back({std::string(measure.name), fmt::format("{}", measure.of(result))});
  row.push_back({"cost", fmt::format("{}", plan.terms.cost_of(result, result.span))});
  if (const auto grams = plan.terms.grams_of(result, result.span))
    row.push_back({"co2e_grams", fmt::format("{}", *grams)});
  row.push_back({"skipped_rows", std::to_string(trial.input->skipped_rows())});
  row.push_back({"refused_answers", std::to_string(trial.runs[seed]->refused_answers)});
  for (const auto& [key, value] : world_of(trial.variant))
    row.push_back({key, key == "hosts" ? std::to_string(trial.world->hosts) : report::csv_cell(value)});
  for (const auto& [key, value] : settings_of(trial.variant)) row.push_back({key, report::csv_cell(value)});
  return row;
}

std::string line_of(const Assignments& row, std::string Assignment::*part) {
  std::string line;
  for (const Assignment& cell : row) line += cell.*part + ',';
  line.back() = '\n';
  return line;
}

}  // namespace

void write_runs_csv(const Plan& plan, const std::function<void(std::string_view)>& write) {
  write(line_of(row_of(plan, plan.comparisons.front().policies.front(), 0), &Assignment::key));
  for (const Comparison& comparison : plan.comparisons) {
    for (const Trial& policy : comparison.policies)
      for (std::size_t seed = 0; seed < plan.seeds.size(); ++seed)
        write(line_of(row_of(plan, policy, seed), &Assignment::value));
  }
}

}  // namespace wattle::study
