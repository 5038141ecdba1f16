#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/weights.hpp"
#include "train/workloads.hpp"

namespace wattle::train {

struct EvaluationPlan {
  std::uint64_t seed = 1;
  int episodes = 100;
  int untrained_networks = 20;
};

struct Score {
  std::string policy;
  Joules energy;
  double late_share = 0;
  double resizes_per_task = 0;
  /// Of the energy gap between `none` and the better of `uncapped` and `water-fill`. Absent if there is no
  /// gap.
  std::optional<double> gap_closed;
};

/// Runs the same episodes under `none`, `uncapped`, `water-fill`, `qmix`, `always-add` and `untrained`, and
/// returns their scores in that order. The last is the network with the median energy, if any were asked for.
std::vector<Score> evaluate(const Workload& workload, const models::Weights& weights,
                            const EvaluationPlan& plan);

}  // namespace wattle::train
