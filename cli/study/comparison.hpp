#pragma once

// Which policies meet on one input.

#include <vector>

#include "cli/study/run_many.hpp"
#include "cli/study/terms.hpp"

namespace wattle::study {

struct Comparison {
  Assignments point;  ///< In an experiment: the swept keys that make this comparison's world.
  std::vector<Trial> policies;
  std::size_t baselines = 0;  ///< So many of them, from the first, are what savings are measured against.
  /// From the first baseline to the last policy, one change at a time. Each is named after its change.
  std::vector<Trial> steps;

  [[nodiscard]] const sim::Input& input() const { return *policies.front().input; }
};

/// Puts "always on" and "off after 30 idle minutes" first, on the world and the rails of the first policy.
void add_baselines(Comparison& comparison);
/// Needs the baselines.
void add_steps(Comparison& comparison);

inline constexpr std::string_view split_method =
    "Starting from always on, the policies are switched in one at a time, in this order, and each part is "
    "what its step saves. Another order would give other parts and the same sum.";

/// Comparisons that share their seeds, and what energy costs.
struct Plan {
  std::vector<Comparison> comparisons;
  std::vector<std::uint64_t> seeds;
  Terms terms;

  [[nodiscard]] std::vector<Trial*> trials();
};

inline constexpr std::uint32_t most_seeds = 10'000;
inline constexpr std::uint32_t default_seeds = 5;
std::vector<std::uint64_t> seeds_from(std::uint64_t first, std::uint32_t count);

}  // namespace wattle::study
