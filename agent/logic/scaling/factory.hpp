#pragma once

#include "agent/logic/scaler.hpp"
#include "models/weights.hpp"

namespace wattle::agent {

/// Makes the policies of `scaling_policy_names`. `weights` are for `qmix`, and may be null if it is not
/// wanted.
ScalingFactory scaling_factory(models::Weights weights, std::uint64_t seed = 1);

}  // namespace wattle::agent
