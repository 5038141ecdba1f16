#pragma once

#include "coordinator/logic/placement/activity.hpp"
#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// The what-if placement of Raith et al.: merges a program's signature into each host's frame, and asks the
/// power network what that would cost.
class GnnPlacement : public PlacementPolicy {
 public:
  enum class Variant {
    plain,
    aware,    ///< Plays the running tasks' signatures forward too.
    packing,  ///< Prefers a busier second best.
  };

  explicit GnnPlacement(Variant variant = Variant::plain) : variant_(variant) {}
  Proposal place(const PlacementView& view, const Unit& unit) final;

 private:
  Variant variant_;
  std::vector<HostActivity> hosts_;
};

struct GnnAwarePlacement final : GnnPlacement {
  GnnAwarePlacement() : GnnPlacement(Variant::aware) {}
};

struct GnnPackingPlacement final : GnnPlacement {
  GnnPackingPlacement() : GnnPlacement(Variant::packing) {}
};

}  // namespace wattle::coordinator
