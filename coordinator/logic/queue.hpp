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
  Time rank;  ///< Orders a line, before age does.
};

/// The units that wait for a host, each under its first task's id, which orders them by their job's age.
/// Those of one size stand in a line, and when room comes free, the first to be refused speaks for the rest:
/// the cost follows the number of sizes, however long the queue is.
class Queue {
 public:
  /// True if the unit has left the queue. Otherwise it has set `offer_again`.
  using Offer = std::function<bool(TaskId first, Waiting&)>;
  /// The most cores and the most memory that are free on any host whose room has changed.
  using FreedRoom = std::function<Resources()>;

  void add(TaskId first, Waiting waiting);
  void remove(TaskId first);

  class Round;

  /// Offers one unit out of its turn. False if it stays, or is not there.
  bool offer_one(TaskId first, const Offer& offer);
  void make_all_due();

  [[nodiscard]] Time next_due() const { return timers_.empty() ? never : timers_.begin()->first; }
  [[nodiscard]] const std::map<TaskId, Waiting>& units() const { return units_; }
  /// The first of each size that waits for room, oldest first.
  [[nodiscard]] const FlatMap<TaskId, Resources>& blocked() const { return front_; }

 private:
  /// What the units of a line have in common.
  struct Shape {
    bool timed = false;  ///< A policy may treat a unit otherwise once its time has come.
    std::vector<std::pair<Cores, Bytes>> tasks;

    auto operator<=>(const Shape&) const = default;
    /// Whether a refusal of this shape is one of `other` too.
    [[nodiscard]] bool speaks_for(const Shape& other) const;
  };

  /// Nothing if more than its size decides where the unit fits.
  static std::optional<Shape> shape_of(const Waiting& waiting);
  [[nodiscard]] std::optional<TaskId> first_to_fit(const Resources& room, std::optional<TaskId> after,
                                                   std::optional<TaskId> before) const;
  [[nodiscard]] std::optional<TaskId> head_of(const std::optional<Shape>& shape) const;
  void catch_up(const std::optional<Shape>& line, TaskId last, const Offer& offer);
  void put_in_front(TaskId first);
  void file(TaskId first, const Waiting& waiting);
  void unfile(TaskId first, const Waiting& waiting);

  std::map<TaskId, Waiting> units_;
  std::map<Shape, std::set<std::pair<Time, TaskId>>> lines_;
  /// The heads of lines and the units in none, each with the least room that could help it.
  FlatMap<TaskId, Resources> front_;
  std::set<std::pair<Time, TaskId>> timers_;
};

/// Offers, oldest first, the units whose time has come and those with a task that fits the freed room.
class Queue::Round {
 public:
  Round(Queue& queue, Time now);

  /// Goes on until a unit has left the queue. False if none is left to offer.
  bool advance(const Resources& room, const Offer& offer);

 private:
  [[nodiscard]] bool is_refused(const std::optional<Shape>& shape) const;

  Queue* queue_;
  std::set<TaskId> due_;
  std::vector<Shape> refused_;
  std::optional<TaskId> last_;
};

}  // namespace wattle::coordinator
