#pragma once

#include <variant>

#include "sim/inputs/generator.hpp"
#include "sim/inputs/log.hpp"

namespace wattle::sim {

struct InputContent {
  /// A log's jobs are in order of arrival, and there is at least one.
  std::variant<WorkloadKind, Scenario, Log> value;
};

}  // namespace wattle::sim
