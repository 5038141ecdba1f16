#pragma once

// Brings what the coordinator believes of a host's tasks into line with what the host reports.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// Whether the report is the host's own and newer than all before it. A clone's is noted once, and refused.
bool accept_report(Cluster& cluster, Host& host, const HostReport& report, Time now);

/// Takes in an accepted report's facts, energy and attempts.
void apply_report(Cluster& cluster, Host& host, const HostReport& report, Time now);

/// Notes a host that should be reporting and is not, and in time reruns those of its tasks that allow it.
/// Returns when to look again.
Time watch_silence(Cluster& cluster, Host& host, Time now);

}  // namespace wattle::coordinator
