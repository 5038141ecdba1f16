#pragma once

#include <array>
#include <map>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/queue.hpp"

namespace wattle::coordinator {

struct LaneKey {
  std::int32_t priority = 0;
  std::uint32_t uid = 0;

  static LaneKey of(const Job& job) { return {job.record.spec->priority, job.record.owner.uid}; }
  auto operator<=>(const LaneKey&) const = default;
};

/// The units that one user has waiting at one priority.
struct Lane {
  Queue queue;
  /// Kept from the policy by a cap, so that no host is woken for them: those without GPUs, and those with.
  std::array<std::map<TaskId, Waiting>, 2> capped;

  [[nodiscard]] bool has_capped() const { return !capped[0].empty() || !capped[1].empty(); }
  [[nodiscard]] bool empty() const { return queue.units().empty() && !has_capped(); }
};

/// All that waits for a host. Room goes to the highest priority, then to the user who has had the least,
/// and then to that user's oldest unit that fits.
class Lanes {
 public:
  using Entry = std::pair<const LaneKey, Lane>;

  void add(const Cluster& cluster, TaskId first, Waiting waiting);
  /// For a unit that is leaving its queue because of a cap.
  void add_capped(const Job& job, TaskId first, Waiting waiting);
  void remove(const Job& job, TaskId first);
  /// Null if no unit has that first task.
  [[nodiscard]] const Waiting* find(const Job& job, TaskId first) const;

  /// Queues the capped units that their caps have room for. True if there were any.
  bool admit(const Cluster& cluster, Time now);
  /// Makes one round of each queue, and turns to the user who is next after each unit that starts.
  void offer(const Cluster& cluster, Time now, const Queue::FreedRoom& freed, const Queue::Offer& offer);
  bool offer_one(const Job& job, TaskId first, const Queue::Offer& offer);
  void make_all_due();
  /// Forgets lanes that are empty. Until then, `in_order`'s pointers hold.
  void prune();

  [[nodiscard]] Time next_due() const;
  [[nodiscard]] bool is_contested() const { return lanes_.size() > 1; }
  [[nodiscard]] std::vector<const Entry*> in_order(const Cluster& cluster, Time now) const;
  /// How many other users wait for room, and would get it before this job.
  [[nodiscard]] std::size_t users_ahead(const Cluster& cluster, const Job& job, Time now) const;

 private:
  std::map<LaneKey, Lane> lanes_;
};

}  // namespace wattle::coordinator
