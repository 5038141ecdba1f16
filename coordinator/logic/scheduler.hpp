#pragma once

#include <map>
#include <memory>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// The queue. It offers units to the placement policy, oldest first, and carries out the proposals that pass.
class Scheduler {
 public:
  explicit Scheduler(std::unique_ptr<PlacementPolicy> policy) : policy_(std::move(policy)) {}

  void set_policy(std::unique_ptr<PlacementPolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, Time now);
  [[nodiscard]] Time next_wakeup() const { return due_; }

  /// Until every host that should be on has said what it runs, a queued task may be running already.
  [[nodiscard]] bool holds_queue() const { return holds_queue_; }
  /// Null if the task is not waiting.
  [[nodiscard]] const PlacementReason* why_waiting(const Job& job, const Task& task) const;

 private:
  struct Waiting {
    Unit unit;
    Time not_before;
    std::optional<Time> first_offered;
    PlacementReason reason;
    Time offer_again = at_once;
  };
  /// Keyed by the first task, which orders units by their job's age.
  using Queue = std::map<TaskId, Waiting>;

  void enqueue(Cluster& cluster);
  void review_reservations(Cluster& cluster, Time now);
  void offer_all(Cluster& cluster, bool room_changed, Time now);
  /// Whether the unit has left the queue.
  bool offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now);
  void carry_out(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal, Time now);

  std::unique_ptr<PlacementPolicy> policy_;
  Queue queue_;
  Queue reserved_;  ///< Placed, on hosts that are not all up yet.
  bool holds_queue_ = true;
  Time due_ = at_once;
};

}  // namespace wattle::coordinator
