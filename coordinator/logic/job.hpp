#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/logic/learning/expectation.hpp"
#include "coordinator/logic/records.hpp"

namespace wattle::coordinator {

struct Peer {
  std::uint32_t task = 0;
  BitsPerSecond traffic;
};

/// Room held at the other end of a move: on the target, and then on the source in case the task must return.
struct SecondClaim {
  HostId host{};
  Resources claim;
};

/// A host that failed as either end of a task's move.
struct MoveRefusal {
  HostId host{};
  Time until;
  std::string why;
};

struct Task {
  TaskRecord record;
  const TaskSpec* spec = nullptr;  ///< Owned by its job's record.
  std::uint32_t copy = 0;          ///< Which of the spec's `count` it is.
  std::uint32_t group = 0;         ///< Indexes `Job::groups`.
  std::vector<Peer> peers;

  /// Where it holds room. A queued task with a claim is waiting for that host to boot, and since no host
  /// has heard of it, it can still go elsewhere.
  std::optional<HostId> claimed_on;
  Resources claim;
  std::optional<SecondClaim> second_claim;
  std::vector<MoveRefusal> move_refusals;
  Time move_in_doubt_until = never;
  bool move_advised = false;
  Expectation expected;  ///< As of its latest claim.

  AttemptPhase phase = AttemptPhase::preparing;
  Cores limit;
  std::string limit_reason;
  Time logs_wanted_until;
  std::optional<Time> assigned_at;  ///< Absent if an earlier coordinator did that, or no records are kept.
  Health health = Health::unknown;
  std::vector<std::string> gpus;
  std::uint32_t quick_ends = 0;  ///< Of its attempts, in a row.
  bool deferred = false;         ///< Kept from the queue by its job's `after` or `max_parallel`.

  [[nodiscard]] std::string name() const;
  /// Over all its attempts.
  [[nodiscard]] Consumption consumed() const;
  /// Whether its owner lets it move. One that publishes a port stays where its users find it.
  [[nodiscard]] bool may_move() const {
    return spec->migrate != Migrate::stay && spec->ports.empty() && spec->gpus == 0;
  }
  [[nodiscard]] bool is_to_stop() const { return record.stop_wanted || record.restart_wanted; }
  /// Its WATTLE_INDEX.
  [[nodiscard]] std::uint32_t shown_index() const { return spec->first_index + copy; }
  /// The host that it has yet to leave for, if any.
  [[nodiscard]] std::optional<HostId> destination() const {
    const std::optional<MoveUnderWay>& move = record.moves.present;
    return move && move->step <= MoveStep::saving ? std::optional(move->target) : std::nullopt;
  }
};

struct Job {
  /// Spells out each `count` and link. `stored` replaces the new tasks' records.
  explicit Job(JobRecord job_record, const std::vector<TaskRecord>& stored = {});

  JobRecord record;
  std::vector<Task> tasks;
  /// The connected components of its graph: each is placed as one unit, and starts together.
  std::vector<std::vector<std::uint32_t>> groups;
  std::size_t unfinished = 0;
  std::set<JobId> awaited;        ///< Those that it must come after, and that have not ended.
  std::size_t deferred = 0;       ///< How many of its tasks are.
  std::size_t next_deferred = 0;  ///< None before this one is.

  /// One word for the whole job.
  [[nodiscard]] TaskState state() const;
  /// Whether no task of the group is still being prepared.
  [[nodiscard]] bool may_start(std::uint32_t group) const;
};

std::string_view name_of(TaskState state);
/// "exited with code 3", "ran out of memory"
std::string describe(const Outcome& outcome);

}  // namespace wattle::coordinator
