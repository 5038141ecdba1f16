#pragma once

// The workload of Shen, Gu et al. at its three scales, and a day that is closer to a real cluster's.

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "sim/inputs/scenario.hpp"

namespace wattle::sim {

enum class WorkloadKind { small, medium, large, realistic };
inline constexpr std::array<std::string_view, 4> workload_kinds{"small", "medium", "large", "realistic"};

Result<WorkloadKind> parse_workload_kind(std::string_view name);

/// What is left out is as the kind has it.
struct Recipe {
  WorkloadKind kind = WorkloadKind::small;
  std::uint64_t seed = 1;
  std::optional<std::uint32_t> jobs;
  std::optional<std::uint32_t> tasks;  ///< Exactly so many, in place of `jobs`.
  std::optional<std::uint32_t> hosts;
  std::optional<Duration> span;  ///< Jobs then arrive evenly at random over this time.
};

Scenario generate(const Recipe& recipe);

/// The same scenario as text, piece by piece, without holding it. It stops at an error from `write`.
Result<> write_generated(const Recipe& recipe, const std::function<Result<>(std::string_view)>& write);

}  // namespace wattle::sim
