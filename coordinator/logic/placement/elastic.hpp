#pragma once

#include <cmath>

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// A host's use of memory over its use of cores.
inline double balance_of(const Resources& load, const Resources& capacity) {
  return (load.memory / capacity.memory) / (load.cores / capacity.cores);
}

/// How far the balance is from 1. An empty host is in balance.
inline double imbalance(const Resources& load, const Resources& capacity) {
  return load.cores > Cores{} ? std::abs(balance_of(load, capacity) - 1) : 0;
}

/// The placement of Shen, Gu et al. (IEEE TGCN 2025): fill hosts that are on up to a threshold θ of their
/// cores, keeping memory and CPU in proportion, and leave the rest for scaling.
class ElasticPlacement final : public PlacementPolicy {
 public:
  static constexpr int least_percent = 80;

  Proposal place(const PlacementView& view, const Unit& unit) override;
  void on_wake(const PlacementView& view) override;

 private:
  static constexpr int rise_per_wake = 5;

  /// θ falls a point each slot. Working that out when asked spares an idle cluster a timer.
  [[nodiscard]] int threshold_percent(const PlacementView& view) const;

  int percent_ = least_percent;
  Time percent_at_;
};

}  // namespace wattle::coordinator
