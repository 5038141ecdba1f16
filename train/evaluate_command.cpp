#include <fmt/format.h>

#include "train/commands.hpp"
#include "train/files.hpp"
#include "train/printing.hpp"

namespace wattle::train {
namespace {

Json to_json(const std::vector<Score>& scores) {
  Json policies;
  for (const Score& score : scores) {
    policies[score.policy] = {{"energy_kwh", score.energy / kilowatt_hour},
                              {"gap_closed", score.gap_closed ? Json(*score.gap_closed) : Json()},
                              {"late_share", score.late_share},
                              {"resizes_per_task", score.resizes_per_task}};
  }
  return policies;
}

void print_table(std::string_view workload, const std::vector<Score>& scores) {
  fmt::print("\n{:<12} {:>10} {:>9} {:>11} {:>7} {:>13}\n", workload, "kWh", "of none", "gap closed", "late",
             "resizes/task");
  for (const Score& score : scores) {
    fmt::print("{:<12} {:>#10.4g} {:>8.1f}% {:>11} {:>6.2f}% {:>13.1f}\n", score.policy,
               score.energy / kilowatt_hour, 100 * (score.energy / scores.front().energy),
               score.gap_closed ? fmt::format("{:.1f}%", 100 * *score.gap_closed) : "no gap",
               100 * score.late_share, score.resizes_per_task);
  }
  std::fflush(stdout);
}

}  // namespace

int run_evaluate(const EvaluateOptions& options) {
  const auto weights = weights_at(options.weights);
  if (!weights) return complain(weights.error(), exit_bad_input);

  const EvaluationPlan& plan = options.plan;
  if (!options.json) {
    fmt::print("Modelled energy of {} hosts for each workload, seed {}.\n", plan.episodes, plan.seed);
    fmt::print("The gap is from none to the better of uncapped and water-fill.\n");
    if (plan.untrained_networks > 0)
      fmt::print("untrained is the median of {} networks.\n", plan.untrained_networks);
  }
  Json all{{"seed", plan.seed},
           {"episodes", plan.episodes},
           {"untrained_networks", plan.untrained_networks},
           {"source", "model"}};
  for (const Workload& workload : held_out_workloads) {
    const std::vector<Score> scores = evaluate(workload, *weights, plan);
    all["workloads"][std::string(workload.name)] = to_json(scores);
    if (!options.json) print_table(workload.name, scores);
  }
  if (options.json) print(all);
  return 0;
}

}  // namespace wattle::train
