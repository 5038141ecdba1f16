#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

struct Waiting {
  Unit unit;
  Time not_before;
  std::optional<Time> first_offered;
  PlacementReason reason;
  Time offer_again = at_once;
  bool room_matters = false;
};

/// The units that wait for a host, each under its first task's id, which orders them by their job's age.
/// Those that found no room stand in a line for each size, and only a line's head is offered again: the cost
/// of a change of room follows the number of sizes, however long the queue is.
class Queue {
 public:
  /// True if the unit has left the queue. Otherwise it has set `offer_again`.
  using Offer = std::function<bool(TaskId first, Waiting&)>;

  void add(TaskId first, Waiting waiting);
  /// Offers the units that are due, oldest first.
  void offer(bool room_changed, Time now, const Offer& offer);

  [[nodiscard]] Time next_due() const { return timers_.empty() ? never : timers_.begin()->first; }
  [[nodiscard]] const std::map<TaskId, Waiting>& units() const { return units_; }
  /// A unit in a line waits for the reason that its head was last given.
  [[nodiscard]] const PlacementReason& reason_of(const Waiting& waiting) const;

 private:
  using Size = std::vector<std::pair<Cores, Bytes>>;

  /// Empty if the unit belongs in no line.
  static Size line_of(const Waiting& waiting);
  void file(TaskId first, const Waiting& waiting);
  /// Returns the unit that stood behind it in its line, if any did.
  std::optional<TaskId> unfile(TaskId first, const Waiting& waiting);

  std::map<TaskId, Waiting> units_;
  std::map<Size, std::set<TaskId>> lines_;
  std::set<TaskId> outside_lines_;
  std::set<std::pair<Time, TaskId>> timers_;
};

}  // namespace wattle::coordinator
