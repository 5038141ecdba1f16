#pragma once

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// UNREAL-CP (Yuan et al.): an actor network picks a host for each container of a group in turn, by cost and
/// delay, within each link's bandwidth. The group is placed whole or not at all.
class UnrealPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override;
};

}  // namespace wattle::coordinator
