#pragma once

#include "agent/logic/scaler.hpp"
#include "models/weights.hpp"

namespace wattle::agent {

/// Makes the policies of `scaling_policy_names`. `weights` are for `qmix`, and may be null if it is not
/// wanted. What `q-threshold` learns stays in the factory and its copies, so make one for each host.
ScalingFactory scaling_factory(models::Weights weights, std::uint64_t seed = 1);

}  // namespace wattle::agent
