#include "train/evaluation.hpp"

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "agent/logic/scaling/qmix.hpp"
#include "train/parameters.hpp"

namespace wattle::train {
namespace {

template <class MakePolicy>
Score score(std::string name, const std::vector<sim::Episode>& episodes, MakePolicy make_policy) {
  Score total{.policy = std::move(name)};
  double tasks = 0;
  for (const sim::Episode& episode : episodes) {
    const sim::EpisodeResult result = run_episode(episode, make_policy());
    total.energy += result.energy;
    total.late_share += result.late;
    total.resizes_per_task += result.resizes;
    tasks += result.finished;
  }
  total.late_share /= tasks;
  total.resizes_per_task /= tasks;
  return total;
}

/// Every agent makes the greatest claim, which is then settled and guarded like any other.
void always_add(const agent::HostView& /*host*/, std::span<const float> /*seen*/, std::span<int> actions) {
  std::ranges::fill(actions, models::AgentNetwork::actions - 1);
}

Score median_untrained(const std::vector<sim::Episode>& episodes, models::QmixDesign design, int count) {
  std::vector<Score> scores;
  for (int seed = 1; seed <= count; ++seed) {
    const models::Weights weights = agent_network_of(initial_parameters(seed), design);
    scores.push_back(score("untrained", episodes, [&] { return std::make_unique<agent::Qmix>(weights); }));
  }
  // Of two in the middle, the better.
  std::ranges::sort(scores, {}, &Score::energy);
  return scores[(scores.size() - 1) / 2];
}

}  // namespace

std::vector<Score> evaluate(const Workload& workload, const models::Weights& weights,
                            const EvaluationPlan& plan) {
  std::vector<sim::Episode> episodes;
  for (int i = 0; i < plan.episodes; ++i) {
    Random random = random_for(Purpose::evaluation, plan.seed, i);
    episodes.push_back(workload.make_episode(random));
  }

  const agent::ScalingFactory make = agent::scaling_factory(weights);
  const auto named = [&](const char* name) {
    return score(name, episodes, [&] { return make(name).value(); });
  };
  const Score none = named("none");
  const Score uncapped = named("uncapped");
  const Score water_fill = named("water-fill");
  std::vector<Score> scores{none, uncapped, water_fill, named("qmix")};
  scores.push_back(
      score("always-add", episodes, [&] { return std::make_unique<agent::Qmix>(weights, always_add); }));
  if (plan.untrained_networks > 0)
    scores.push_back(median_untrained(episodes, weights->design(), plan.untrained_networks));

  const Joules gap = none.energy - std::min(uncapped.energy, water_fill.energy);
  if (gap / none.energy > 1e-6)
    for (Score& one : scores) one.gap_closed = (none.energy - one.energy) / gap;
  return scores;
}

}  // namespace wattle::train
