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
/// Those of one size stand in a line, and when room comes free, the first to be refused speaks for the rest:
/// the cost follows the number of sizes, however long the queue is.
class Queue {
 public:
  /// True if the unit has left the queue. Otherwise it has set `offer_again`.
  using Offer = std::function<bool(TaskId first, Waiting&)>;
  using Filter = std::function<bool(const Unit&)>;

  void add(TaskId first, Waiting waiting);
  void remove(TaskId first);
  /// Offers, oldest first, the units whose time has come and those that a change of room has `affected`.
  /// That is empty if there was no change.
  void offer(Time now, const Filter& affected, const Offer& offer);

  [[nodiscard]] Time next_due() const { return timers_.empty() ? never : timers_.begin()->first; }
  [[nodiscard]] const std::map<TaskId, Waiting>& units() const { return units_; }

 private:
  /// What the units of a line have in common.
  struct Shape {
    bool timed = false;  ///< A policy may treat a unit otherwise once its time has come.
    std::vector<std::pair<Cores, Bytes>> tasks;

    auto operator<=>(const Shape&) const = default;
    /// Whether a refusal of this shape is one of `other` too.
    [[nodiscard]] bool speaks_for(const Shape& other) const;
  };
  using Line = std::map<TaskId, const Unit*>;

  /// Nothing if more than its size decides where the unit fits.
  static std::optional<Shape> shape_of(const Waiting& waiting);
  [[nodiscard]] std::set<TaskId> candidates(Time now, const Filter& affected) const;
  void file(TaskId first, const Waiting& waiting);
  /// Returns the unit that stood behind it in its line, if any did.
  std::optional<TaskId> unfile(TaskId first, const Waiting& waiting);

  std::map<TaskId, Waiting> units_;
  std::map<Shape, Line> lines_;
  Line outside_lines_;
  std::set<std::pair<Time, TaskId>> timers_;
};

}  // namespace wattle::coordinator
