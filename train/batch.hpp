#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "train/experience.hpp"

namespace wattle::train {

/// Episodes laid end to end, with no padding: hosts have any number of containers, which come and go.
struct Batch {
  explicit Batch(std::span<const Experience* const> episodes);

  std::vector<float> observations;
  std::vector<std::int64_t> actions;
  std::vector<std::int64_t> step_of_row;
  std::vector<float> row_counts;

  /// The rows as a GRU wants them: every container's first, then every second, with the longest-lived in
  /// front.
  std::vector<std::int64_t> rows_by_age;
  std::vector<std::int64_t> containers_at_age;

  // One of each for every step with a known outcome.
  std::vector<std::int64_t> steps;
  std::vector<std::int64_t> next_steps;
  std::vector<float> rewards;
  std::vector<float> discounts;
};

}  // namespace wattle::train
