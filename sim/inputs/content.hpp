#pragma once

#include <variant>

#include "sim/inputs/generator.hpp"
#include "sim/inputs/input.hpp"

namespace wattle::sim {

struct InputContent {
  std::variant<WorkloadKind, Scenario> value;
};

}  // namespace wattle::sim
