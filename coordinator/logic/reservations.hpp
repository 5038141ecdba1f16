#pragma once

#include <functional>
#include <map>
#include <set>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/queue.hpp"

namespace wattle::coordinator {

/// Gives back the room of the unit's queued tasks, and queues them anew.
void requeue(Cluster& cluster, JobId job, const Unit& unit, Time now);

/// The units that hold room, but that no host has heard of: they wait for a boot, or for their next try.
class Reservations {
 public:
  /// Carries out a proposal for a unit that holds no room.
  using Start = std::function<void(TaskId first, Waiting&, const Proposal&)>;

  /// For a unit that has just claimed the proposal's hosts: puts it on their orders if all are up.
  void assign_or_keep(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal, Time now);
  /// Whether the unit has got its room back on the host where it last ran.
  bool rest_in_place(Cluster& cluster, TaskId first, Waiting& waiting, Time now);
  void remove(TaskId first) { units_.erase(first); }

  /// Assigns the units whose hosts have come up, and queues those anew of which a host has closed.
  void review(Cluster& cluster, const std::set<HostId>& changed, Time now);
  void end_rests(Cluster& cluster, Time now);
  /// A unit that its host would boot too late for takes the first room that comes free on one that is on.
  void hurry(Cluster& cluster, const std::set<HostId>& changed, Time now, const Start& start);

  /// Null if no unit has that first task.
  [[nodiscard]] const Waiting* find(TaskId first) const;
  [[nodiscard]] Time next_due() const { return resting_.empty() ? never : resting_.begin()->first; }

 private:
  std::map<TaskId, Waiting> units_;
  // These may name units that are no longer reserved.
  std::map<HostId, std::set<TaskId>> by_host_;
  std::map<TaskId, Time> hurried_;             ///< Each with the time at which haste stops helping.
  std::set<std::pair<Time, TaskId>> resting_;  ///< Each with the end of its pause before a retry.
};

}  // namespace wattle::coordinator
