#pragma once

// Deadlines, less the time that it takes to run a unit, to pull its images and to boot its hosts.

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/unit.hpp"

namespace wattle::coordinator {

/// The last moment at which a host that is on could be given the unit, and end it in time at its request.
/// `never` without a deadline or an estimate.
Time latest_start(const Cluster& cluster, const Unit& unit);

/// When the host could take work, if it were wanted now.
Time ready_at(const Host& host, const Settings& settings, Time now);

}  // namespace wattle::coordinator
