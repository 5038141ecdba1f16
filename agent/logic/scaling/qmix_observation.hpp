#pragma once

#include <span>
#include <vector>

#include "agent/logic/scaling/policy.hpp"
#include "models/agent_network.hpp"

namespace wattle::agent {

/// The agent network's input, a row for each container. All of it is ratios and logarithms, kept within the
/// ranges of training. The weights depend on every detail: a change needs a new version of their format.
std::vector<float> qmix_observations(const HostView& host, std::span<const int> last_actions,
                                     models::QmixDesign::Observation kind);

}  // namespace wattle::agent
