#pragma once

#include <map>
#include <memory>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/queue.hpp"

namespace wattle::coordinator {

/// Offers waiting units to the placement policy, oldest first, and carries out the proposals that pass.
class Scheduler {
 public:
  explicit Scheduler(std::unique_ptr<PlacementPolicy> policy) : policy_(std::move(policy)) {}

  void set_policy(std::unique_ptr<PlacementPolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, Time now);
  [[nodiscard]] Time next_wakeup() const { return holds_queue_ ? never : queue_.next_due(); }

  /// Until every host that should be on has said what it runs, a queued task may be running already.
  [[nodiscard]] bool holds_queue() const { return holds_queue_; }
  /// Null if the task is not waiting.
  [[nodiscard]] const PlacementReason* why_waiting(const Job& job, const Task& task) const;

 private:
  void enqueue(Cluster& cluster);
  void review_reservations(Cluster& cluster, Time now);

  /// Whether the unit has left the queue.
  bool offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now);
  void carry_out(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal, Time now);

  std::unique_ptr<PlacementPolicy> policy_;
  Queue queue_;
  std::map<TaskId, Waiting> reserved_;  ///< Placed, on hosts that are not all up yet.
  bool holds_queue_ = true;
};

}  // namespace wattle::coordinator
