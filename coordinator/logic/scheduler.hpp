#pragma once

#include <memory>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/reservations.hpp"
#include "coordinator/logic/users/earmarks.hpp"

namespace wattle::coordinator {

/// Offers waiting units to the placement policy in their turn, and carries out the proposals that pass.
class Scheduler {
 public:
  Scheduler(const Cluster& cluster, std::unique_ptr<PlacementPolicy> policy);

  void set_policy(Cluster& cluster, std::unique_ptr<PlacementPolicy> policy);
  /// Puts every waiting unit to the policy again.
  void reconsider() {
    lanes_.make_all_due();
    round_due_ = at_once;
  }

  void advance(Cluster& cluster, Time now);
  [[nodiscard]] static bool has_news(const Cluster& cluster) {
    return !cluster.room_changed.empty() || !cluster.newly_queued.empty() || !cluster.withdrawn.empty();
  }
  [[nodiscard]] Time next_wakeup() const {
    return holds_queue_ ? listens_until_.value_or(never)
                        : std::min({lanes_.next_due(), round_due_, reservations_.next_due()});
  }

  /// Until every host that should be on has said what it runs, a queued task may be running already.
  [[nodiscard]] bool holds_queue() const { return holds_queue_; }
  /// Nothing if the task is not waiting.
  [[nodiscard]] std::optional<PlacementReason> why_waiting(const Cluster& cluster, const Job& job,
                                                           const Task& task, Time now) const;

 private:
  void enqueue(Cluster& cluster, Time now);
  void withdraw(Cluster& cluster, Time now);

  void take_turns(Cluster& cluster, const std::set<HostId>& changed, Time now);
  void call_up(Cluster& cluster, Time now);
  bool revise(Cluster& cluster, TaskId first, const Proposal& proposal, Time now);
  /// What `explain` adds for a unit that finds no room.
  [[nodiscard]] std::string outlook_for(const Cluster& cluster, const Job& job, TaskId first, Time now) const;

  // These say whether the unit has left the queue.
  bool offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now);
  bool hold_if_capped(const Cluster& cluster, TaskId first, Waiting& waiting);
  bool settle(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& wish, Time now);
  void carry_out(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal, Time now);

  std::unique_ptr<PlacementPolicy> policy_;
  Lanes lanes_;
  Earmarks earmarks_;
  Reservations reservations_;
  Time round_due_ = never;
  bool holds_queue_ = true;
  std::optional<Time> listens_until_;  ///< For hosts that the store takes to be off.
};

}  // namespace wattle::coordinator
