#pragma once

// How long a unit can wait without risk to its deadline.

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/unit.hpp"

namespace wattle::coordinator {

struct Ticket {
  struct Member {
    Cores width;
    Duration lasts{};  ///< At that width.
  };

  const Unit* unit = nullptr;
  std::vector<Member> members;
  Cores width;
  CoreSeconds work;
  Duration lasts{};
  bool wide = false;  ///< Its tasks are best run on many more cores than they ask for.
  Time latest;        ///< To be handed to a host that is on.
};

/// `widest` is the most cores that a host has.
Ticket ticket_for(const Cluster& cluster, const JobRecord& job, const Unit& unit, Cores widest);

/// The most that the task is expected to take at its request. Nothing if too little is known.
std::optional<Duration> longest_run(const Cluster& cluster, const JobRecord& job, const TaskSpec& spec,
                                    const Expectation& expected);

}  // namespace wattle::coordinator
