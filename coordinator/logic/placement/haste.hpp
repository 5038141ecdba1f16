#pragma once

// Deadlines, less the time that it takes to run a unit, to pull its images and to boot its hosts.

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// The last moment at which a host that is on could be given the unit, and end it in time at its request.
/// `never` without a deadline or an estimate.
Time latest_start(const Cluster& cluster, const Unit& unit);

/// When the host could take work, if it were wanted now.
Time ready_at(const Host& host, const Settings& settings, Time now);

/// Whether one of these hosts would be up only after `latest`, while that is still to come.
bool is_too_late(const Cluster& cluster, std::span<const HostId> hosts, Time latest, Time now);

/// The first of these hosts that is on and has room for the whole unit, even room that a policy would keep.
std::optional<Proposal> at_once_on(const Cluster& cluster, const Unit& unit, const auto& hosts) {
  for (const HostId id : hosts) {
    const Host& host = cluster.host(id);
    if (host.availability() == Availability::awake && !misfit_whole(cluster.hosts, host, unit))
      return Proposal{.hosts = std::vector(unit.tasks.size(), id),
                      .reason = {.kind = PlacementReason::Kind::cannot_wait}};
  }
  return std::nullopt;
}

}  // namespace wattle::coordinator
