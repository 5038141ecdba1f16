#pragma once

// The cluster's power cap. A host with any task may be given all its cores at any moment, so it counts at its
// peak, and the cap is kept by limiting which hosts have work.

#include <span>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

Watts peak_power(const Host& host);
/// The most that the hosts could draw with the work that they have now.
Watts committed_power(const Cluster& cluster);
/// Whether the cap has room for all these to boot or to have work. They may repeat.
bool cap_allows(const Cluster& cluster, std::span<const HostId> hosts);

/// Closes each empty host that the cap has no room for. Past the cap it also closes the hosts with the least
/// work, until their emptying would be enough. No task is ever stopped.
void apply_power_cap(Cluster& cluster);

}  // namespace wattle::coordinator
