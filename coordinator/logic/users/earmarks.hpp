#pragma once

#include "coordinator/logic/users/lanes.hpp"

namespace wattle::coordinator {

/// Keeps room for a unit that smaller ones have passed for `queue.patience`, until it starts: at most one for
/// each lane, each on hosts of its own. Policies see that room as taken. Only units that should be over
/// before the rest of the room comes free, or that have a higher priority, are put there meanwhile.
class Earmarks {
 public:
  struct Earmark {
    TaskId first;
    std::vector<HostId> hosts;  ///< One for each task.
    Time due;                   ///< When they are expected to have room. It is never put off.
  };
  /// Takes a unit out of its lane, and puts it on hosts that have room for it.
  using Start = std::function<void(TaskId first, Proposal)>;
  struct Turn {
    Cluster& cluster;
    const Lanes& lanes;
    Time now;
    const Start& start;
  };

  void note_start(const Job& job, TaskId first, const Unit& unit);
  /// Before anything else can take room that has come free.
  void serve(const Turn& turn);
  /// After the policy has had its turn.
  void review(const Turn& turn);

  /// Null if no room is kept for that unit.
  [[nodiscard]] const Earmark* find(const Job& job, TaskId first) const;

 private:
  /// Of the units that a lane has started since the last look.
  struct Passers {
    TaskId youngest;
    Resources least;
  };

  [[nodiscard]] bool was_passed(LaneKey key, TaskId first, const Unit& unit) const;
  void earmark_for(const Turn& turn, const Lanes::Entry& lane);

  std::map<LaneKey, Earmark> earmarks_;
  std::map<LaneKey, Passers> passers_;
  Time next_look_;
};

}  // namespace wattle::coordinator
