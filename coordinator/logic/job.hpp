#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "coordinator/logic/records.hpp"

namespace wattle::coordinator {

struct Peer {
  std::uint32_t task = 0;
  BitsPerSecond traffic;
};

/// Room held on the host that a running task is being handed over to.
struct Destination {
  HostId host{};
  Resources claim;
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
  std::optional<Destination> moving_to;
  std::optional<Resumption> resumes;  ///< If its latest attempt goes on from one that was moved.

  AttemptPhase phase = AttemptPhase::preparing;
  Cores limit;
  std::string limit_reason;
  Time logs_wanted_until;

  [[nodiscard]] std::string name() const;
  /// Over all its attempts.
  [[nodiscard]] Consumption consumed() const;
  /// Whether its owner lets it move. One that publishes a port stays where its users find it.
  [[nodiscard]] bool may_move() const { return spec->migrate != Migrate::stay && spec->ports.empty(); }
};

struct Job {
  /// Spells out each `count` and link. `stored` replaces the new tasks' records.
  explicit Job(JobRecord job_record, const std::vector<TaskRecord>& stored = {});

  JobRecord record;
  std::vector<Task> tasks;
  /// The connected components of its graph: each is placed as one unit, and starts together.
  std::vector<std::vector<std::uint32_t>> groups;
  std::size_t unfinished = 0;

  /// One word for the whole job.
  [[nodiscard]] TaskState state() const;
  /// Whether no task of the group is still being prepared.
  [[nodiscard]] bool may_start(std::uint32_t group) const;
};

std::string_view name_of(TaskState state);
/// "exited with code 3", "ran out of memory"
std::string describe(const Outcome& outcome);

}  // namespace wattle::coordinator
