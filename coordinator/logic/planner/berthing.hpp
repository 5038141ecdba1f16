#pragma once

// Which of some hosts a unit costs the least energy on.

#include "coordinator/logic/placement/fit.hpp"
#include "coordinator/logic/placement/pull.hpp"
#include "coordinator/logic/planner/survey.hpp"
#include "coordinator/logic/planner/ticket.hpp"

namespace wattle::coordinator {

struct Berthing {
  const Cluster& cluster;
  const Ticket& ticket;
  const Pull& pull;
  Time now;
  /// A host that is draining takes only tasks that would end before it is empty anyway.
  bool spares_draining = false;
  /// The cores that a host which is woken can expect to fill.
  Cores outlook;

  /// A host for each task, or nothing. It keeps the unit on one host if it can, unless the unit is wide.
  [[nodiscard]] std::vector<HostId> among(std::span<Berth* const> berths) const;
};

/// Joules for a core-second on a host that is woken for this many cores of work.
double price_if_woken(const Berth& berth, Cores outlook);

}  // namespace wattle::coordinator
