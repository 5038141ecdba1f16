#pragma once

// What a log says, and no more. `prepare` fills the gaps.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/inputs/input.hpp"

namespace wattle::sim {

struct LoggedTask {
  std::uint32_t count = 1;
  Cores cores;
  std::optional<Bytes> memory;
  Duration runtime{};  ///< At its request.
  std::optional<Duration> estimate;
  std::optional<Cores> ceiling;    ///< Its owner's.
  std::optional<Cores> max_cores;  ///< What it can keep busy.
  std::optional<double> parallel;
  std::shared_ptr<const Demand> demand;
  std::int32_t gpus = 0;
};

struct LoggedJob {
  std::string name;
  Time arrival;       ///< On the log's clock.
  Duration waited{};  ///< Before it started, on the machine that was logged.
  std::optional<Time> deadline;
  JobKind kind = JobKind::batch;
  OnFull on_full = OnFull::wait;
  std::vector<LoggedTask> tasks;
  std::vector<Link> links;
  bool cut_short = false;  ///< It was still running when the log ended.
};

struct Assumption {
  std::string sentence;
  Topic topic = Topic::other;
};

struct Log {
  std::vector<LoggedJob> jobs;
  std::uint64_t containers = 0;
  std::map<std::string, SkippedRows> skipped;
  std::vector<Assumption> assumptions;

  std::optional<Fleet> fleet;
  std::optional<Cores> machine_size;
  /// Memory was logged as a share of a machine, for which the published host stands.
  bool memory_in_shares = false;

  void add(LoggedJob job) {
    for (const LoggedTask& task : job.tasks) containers += task.count;
    jobs.push_back(std::move(job));
  }
  void skip(std::string_view why, std::uint64_t line, std::uint64_t rows = 1) {
    SkippedRows& tally = skipped[std::string(why)];
    tally.first_line = tally.count == 0 ? line : std::min(line, tally.first_line);
    tally.count += rows;
  }
  /// Once, however many files of a folder say so.
  void assume(std::string sentence, Topic topic = Topic::other) {
    if (std::ranges::find(assumptions, sentence, &Assumption::sentence) == assumptions.end())
      assumptions.push_back({std::move(sentence), topic});
  }
};

/// The least CPU limit that a host can set, or a multiple of it, that covers `cores`.
constexpr Cores in_steps(Cores cores) {
  return {std::max<std::int64_t>(1, (cores.value + core_step.value - 1) / core_step.value) * core_step.value};
}

/// "1 job", "2 jobs"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace wattle::sim
