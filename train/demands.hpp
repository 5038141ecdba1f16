#pragma once

// A log's requests, for the models that learn from sizes alone.

#include <vector>

#include "train/log_study.hpp"

namespace wattle::train {

/// A container's cores and memory, as shares of the fleet's largest host.
struct Demand {
  float cpu = 0;
  float memory = 0;
};

inline Demand demand_of(const sim::WorkloadTask& task, const sim::Fleet& fleet) {
  Resources largest;
  for (const sim::HostType& type : fleet.types)
    largest = {std::max(largest.cores, type.capacity.cores), std::max(largest.memory, type.capacity.memory)};
  return {static_cast<float>(std::min(task.cores / largest.cores, 1.0)),
          static_cast<float>(std::min(task.memory / largest.memory, 1.0))};
}

}  // namespace wattle::train
