#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/run_result.hpp"

namespace wattle::sim {

/// Sums up any number of waits in a few kilobytes.
class WaitTimes {
 public:
  void add(Duration wait) {
    const auto index =
        wait < 1ms ? 0 : 1 + static_cast<std::size_t>(std::log(to_seconds(wait) * 1e3) / width);
    if (index >= bins_.size()) bins_.resize(index + 1);
    ++bins_[index].count;
    bins_[index].longest = std::max(bins_[index].longest, wait);
    ++count_;
    seconds_ += to_seconds(wait);
  }

  [[nodiscard]] Waits summary() const {
    if (count_ == 0) return {};
    auto bin = bins_.begin();
    for (std::uint64_t seen = bin->count; seen * 100 < count_ * 95; seen += bin->count) ++bin;
    return {.mean = from_seconds(seconds_ / static_cast<double>(count_)),
            .p95 = bin->longest,
            .longest = bins_.back().longest};
  }

 private:
  struct Bin {
    std::uint64_t count = 0;
    Duration longest{};
  };
  static constexpr double width = 0.0198;  ///< A bin ends 2% above where it begins.

  std::vector<Bin> bins_;
  std::uint64_t count_ = 0;
  double seconds_ = 0;
};

}  // namespace wattle::sim
