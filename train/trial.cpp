#include "train/trial.hpp"

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "sim/inputs/input.hpp"
#include "sim/simulation.hpp"

namespace wattle::train {
namespace {

/// No published result uses it.
constexpr std::uint64_t trial_seed = 7'000'001;

Result<sim::RunResult> play(const Trial& trial, const models::Weights& weights) {
  coordinator::Settings settings;
  settings.slot = trial.workload->slot.value_or(settings.slot);
  return sim::simulate(*trial.workload, trial.fleet,
                       {.settings = settings, .scaling_of_host = [&](std::uint64_t seed) {
                          return agent::scaling_factory(weights, seed);
                        }});
}

}  // namespace

Result<std::vector<Trial>> generated_trials() {
  std::vector<Trial> trials;
  for (const char* name : {"generate:medium", "generate:realistic"}) {
    auto study = sim::read_input(name).and_then(
        [](const sim::Input& input) { return prepare(input, {}, trial_seed); });
    if (!study) return fail(study.error());
    trials.push_back({std::move(study->workload), std::move(study->fleet)});
  }
  return trials;
}

Result<std::vector<Outcome>> try_out(std::span<const models::Weights> entrants,
                                     std::span<const Trial> trials) {
  std::vector<Outcome> outcomes(entrants.size());
  for (const Trial& trial : trials) {
    std::vector<sim::RunResult> runs;
    Duration span{};
    for (const models::Weights& weights : entrants) {
      auto run = play(trial, weights);
      if (!run) return fail(run.error());
      span = std::max(span, run->span);
      runs.push_back(std::move(*run));
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      outcomes[i].energy += runs[i].energy.total() + runs[i].resting_power * (span - runs[i].span);
      outcomes[i].missed += runs[i].late + runs[i].rejected;
    }
  }
  return outcomes;
}

}  // namespace wattle::train
