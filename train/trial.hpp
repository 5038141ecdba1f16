#pragma once

// The test that new weights must pass: a whole cluster, under the default policies.

#include <memory>
#include <span>
#include <vector>

#include "core/error.hpp"
#include "models/weights.hpp"
#include "sim/fleet.hpp"
#include "sim/workload.hpp"

namespace wattle::train {

struct Trial {
  std::shared_ptr<const sim::Workload> workload;
  sim::Fleet fleet;
};

struct Outcome {
  Joules energy;
  std::uint64_t missed = 0;  ///< Tasks that were late, or never started.

  [[nodiscard]] bool is_worse_than(const Outcome& other) const {
    return energy > other.energy || missed > other.missed;
  }
};

/// For a run without a log: one generated workload whose tasks speed up in proportion, and one whose do not.
Result<std::vector<Trial>> generated_trials();

/// One outcome for each of the weights, summed over the trials. Each trial counts until its slowest run ends.
Result<std::vector<Outcome>> try_out(std::span<const models::Weights> entrants,
                                     std::span<const Trial> trials);

}  // namespace wattle::train
