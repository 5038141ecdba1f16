#pragma once

#include <optional>

#include "coordinator/logic/placement/policy.hpp"
#include "models/odts.hpp"

namespace wattle::coordinator {

/// The assignment of ODTS (Lou, Tang and Jia): a deep Q network picks each arrival's host, and is rewarded
/// with the fall in mean power from one gap between arrivals to the next.
class OdtsPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override;

 private:
  /// The latest decision, whose gap is still open.
  struct Open {
    models::OdtsStep step;
    double earlier_gap = 0;  ///< Mean power, like the next.
    double at_start = 0;
  };

  std::optional<Open> open_;
};

}  // namespace wattle::coordinator
