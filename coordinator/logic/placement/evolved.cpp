#include "coordinator/logic/placement/evolved.hpp"

#include <cmath>

#include "coordinator/logic/placement/scored.hpp"
#include "models/formula.hpp"

namespace wattle::coordinator {

Proposal EvolvedPlacement::place(const PlacementView& view, const Unit& unit) {
  using models::Formula;
  const Formula& formula = view.models().evolved();
  // One host fills only the first lane.
  std::array<std::array<float, Formula::lanes>, models::Term::leaves> lanes{};
  Formula::Leaves leaves{};
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) leaves[leaf] = lanes[leaf].data();

  const auto score = [&](const Candidate& host) -> double {
    // No rule has met an empty host that is on: in training, it would be off.
    if (host.host.empty()) return INFINITY;
    const Resources free = host.left() + host.need;
    const auto free_cpu = static_cast<float>(free.cores / host.capacity.cores);
    const auto free_memory = static_cast<float>(free.memory / host.capacity.memory);
    const std::array values{static_cast<float>(host.need.cores / host.capacity.cores),
                            static_cast<float>(host.need.memory / host.capacity.memory), free_cpu,
                            free_memory, models::balance_of(free_cpu, free_memory)};
    for (std::size_t leaf = 0; leaf < values.size(); ++leaf) lanes[leaf][0] = values[leaf];
    const float points = *formula.evaluate(leaves, Formula::lanes, scratch_);
    return std::isnan(points) || points == -INFINITY ? std::numeric_limits<double>::max() : -points;
  };
  return place_by_score(view, unit, by_score("the evolved rule scores it highest"), score);
}

}  // namespace wattle::coordinator
