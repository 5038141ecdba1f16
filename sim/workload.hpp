#pragma once

// The work that a simulation plays. Millions of tasks must fit in memory, so these stay small.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/job.hpp"
#include "sim/program.hpp"

namespace wattle::sim {

struct WorkloadTask {
  std::uint64_t id = 0;  ///< In a schedule. Its copies count up from here.
  std::uint32_t count = 1;

  // What its owner says, which is all that a policy is told.
  Cores cores;
  Bytes memory;
  std::optional<Cores> ceiling;
  std::optional<Duration> estimate;

  Program program;

  bool operator==(const WorkloadTask&) const = default;
};

struct WorkloadJob {
  std::string name;
  Time arrival;
  std::optional<Time> deadline;
  /// A service is cancelled when the longest `runtime` of its programs has passed since its first start.
  JobKind kind = JobKind::batch;
  OnFull on_full = OnFull::wait;
  bool movable = false;
  std::vector<WorkloadTask> tasks;
  std::vector<Link> links;

  [[nodiscard]] Duration longest_runtime() const {
    Duration longest{};
    for (const WorkloadTask& task : tasks) longest = std::max(longest, task.program.runtime);
    return longest;
  }
  bool operator==(const WorkloadJob&) const = default;
};

struct Workload {
  std::vector<WorkloadJob> jobs;  ///< In order of arrival, which counts from `Time{}`.
  std::optional<Duration> slot;   ///< If the input names one.
  bool begins_warm = false;       ///< All hosts are on at first, as in a cluster whose log this is.
  double move_penalty = 0.1;      ///< The share that a move adds to a task's remaining work.
};

}  // namespace wattle::sim
