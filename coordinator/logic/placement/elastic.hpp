#pragma once

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// The placement of Shen, Gu et al. (IEEE TGCN 2025): fill hosts that are on up to a threshold θ of their
/// cores, keeping memory and CPU in proportion, and leave the rest for scaling.
class ElasticPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override;
  void on_wake(const PlacementView& view) override;

 private:
  static constexpr int least_percent = 80;
  static constexpr int rise_per_wake = 5;

  /// θ falls a point each slot. Working that out when asked spares an idle cluster a timer.
  [[nodiscard]] int threshold_percent(const PlacementView& view) const;

  int percent_ = least_percent;
  Time percent_at_;
};

}  // namespace wattle::coordinator
