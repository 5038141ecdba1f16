#pragma once

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// Best fit by a formula that genetic programming has found, or that the operator has written.
class EvolvedPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override;

 private:
  std::vector<float> scratch_;
};

}  // namespace wattle::coordinator
