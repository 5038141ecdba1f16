#pragma once

// Routers drop magic packets, so a host on another subnet than the coordinator's is woken by an agent on its
// own.

#include <vector>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// The hosts that could wake this one now, and are not about to go off. None if the coordinator can.
std::vector<HostId> relays_for(const Cluster& cluster, const Host& sleeper);

/// A host that nothing could wake if this one went off: it may be this one. Null if there is none.
const Host* stranded_without(const Cluster& cluster, const Host& host);

}  // namespace wattle::coordinator
