#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/units.hpp"

namespace wattle::sim {

/// The cores that a service would keep busy, step by step from its start. Past the end it begins again.
struct Demand {
  Duration step{};
  std::vector<Cores> levels;
};

/// How a task really behaves. No policy ever sees this.
struct Program {
  Duration runtime{};   ///< At its request.
  Cores max_cores;      ///< The most that it can keep busy.
  double parallel = 1;  ///< The share of its work that spreads over cores, by Amdahl's law.
  /// A program that has one never ends by itself.
  std::shared_ptr<const Demand> demand;
  std::int32_t gpus = 0;  ///< It asks for these, and keeps them busy from its start to its end.

  bool operator==(const Program&) const = default;

  /// Work per second with this many cores to run on. One core does 1.
  [[nodiscard]] double speed(double cores) const {
    const double busy = std::min(cores, core_count(max_cores));
    return busy / ((1 - parallel) * busy + parallel);
  }
  /// The inverse of `speed`, for a speed that it can reach.
  [[nodiscard]] double cores_for(double wanted) const {
    return parallel * wanted / (1 - (1 - parallel) * wanted);
  }
};

}  // namespace wattle::sim
