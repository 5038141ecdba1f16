#include "demo/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"

namespace wattle::demo {
namespace {

constexpr std::size_t most_jobs_in_log = 5'000'000;
constexpr Duration shortest_run = 2s;
constexpr Duration longest_run = 10s;
constexpr Bytes host_memory = 1_GiB;
constexpr Bytes least_memory = 32_MiB;
constexpr Bytes most_memory_asked = 256_MiB;

/// All the usable tasks of one job, taken together.
struct LoggedJob {
  std::string name;
  Time start = never;
  Time end;
  double cores = 0;
  double memory_share = 0;

  void add(const sim::TraceTask& task) {
    name = task.job;
    start = std::min(start, task.submitted);
    end = std::max(end, task.submitted + task.span);
    cores += core_count(task.cores) * task.instances;
    memory_share = std::max(memory_share, task.memory_share.value_or(0));
  }
};

/// Logged sizes span orders of magnitude, so it is their logarithms that keep their proportions.
Cores request_for(const LoggedJob& job, double widest) {
  const double steps =
      (most_request - least_request) / core_step * std::log1p(job.cores) / std::log1p(widest);
  return least_request + core_step * std::round(steps);
}

Bytes memory_for(const LoggedJob& job) {
  return std::clamp(1_MiB * std::ceil(host_memory / 1_MiB * job.memory_share), least_memory,
                    most_memory_asked);
}

void shrink(const std::vector<LoggedJob>& jobs, Replay& replay) {
  const Duration logged = jobs.back().start - jobs.front().start;
  const double speed = std::max(1.0, to_seconds(logged) / to_seconds(longest_arrivals));
  const auto run_of = [&](const LoggedJob& job) {
    return std::clamp(from_seconds(to_seconds(job.end - job.start) / speed), shortest_run, longest_run);
  };
  double widest = 0;
  for (const LoggedJob& job : jobs) widest = std::max(widest, job.cores);
  CoreSeconds work;
  for (const LoggedJob& job : jobs) work += request_for(job, widest) * run_of(job);
  const double kept = std::min(1.0, most_work / work);

  for (const LoggedJob& job : jobs) {
    const Cores request = request_for(job, widest);
    const Duration runtime = std::chrono::floor<std::chrono::milliseconds>(run_of(job) * kept);
    const TaskSpec task{.name = "burn",
                        .image = "localhost/wattle-demo",
                        .command = {"burn", fmt::format("{:.3f}", (request * runtime).value), "2"},
                        .cores = request,
                        .memory = memory_for(job),
                        .runtime = runtime};
    replay.arrivals.push_back({from_seconds(to_seconds(job.start - jobs.front().start) / speed),
                               {.name = "job-" + shortened(job.name, 40), .tasks = {task}}});
  }
  replay.assumptions = {
      fmt::format("The first {} jobs are replayed, each as one container that stands for all its tasks.",
                  jobs.size()),
      fmt::format("They arrived within {}, and time runs {:.1f} times as fast.", rounded(logged), speed),
      fmt::format("Requests of up to {:g} cores become {} to {} cores, by their logarithm.", widest,
                  to_text(least_request), to_text(most_request)),
      fmt::format(
          "Run times are kept between {} and {}, then taken at {:.0f}%, for {:.0f} CPU-seconds in all.",
          to_text(shortest_run), to_text(longest_run), 100 * kept, work.value * kept),
      "Each job burns its request times its run time, on two threads, and has no deadline."};
}

}  // namespace

Result<Replay> plan_replay(const std::filesystem::path& log) {
  const std::string what = "cannot replay " + printable(log.native());
  std::unordered_map<std::string, LoggedJob> by_name;
  auto summary = sim::read_trace(log, [&](const sim::TraceTask& task) -> Result<> {
    by_name[task.job].add(task);
    if (by_name.size() <= most_jobs_in_log) return {};
    return fail(what, fmt::format("it has more than {} jobs", most_jobs_in_log), "give a part of it");
  });
  if (!summary) return fail(summary.error());
  if (by_name.empty()) {
    const auto commonest =
        std::max_element(summary->skipped.begin(), summary->skipped.end(),
                         [](const auto& a, const auto& b) { return a.second.count < b.second.count; });
    return fail(what,
                fmt::format("no row is usable; line {} is skipped since {}", commonest->second.first_line,
                            commonest->first),
                "give a log with finished tasks");
  }

  std::vector<LoggedJob> jobs;
  jobs.reserve(by_name.size());
  for (auto& entry : by_name) jobs.push_back(std::move(entry.second));
  std::sort(jobs.begin(), jobs.end(), [](const auto& a, const auto& b) {
    return std::tie(a.start, a.name) < std::tie(b.start, b.name);
  });
  Replay replay{.log = std::move(*summary), .jobs_in_log = jobs.size()};
  jobs.resize(std::min(jobs.size(), most_jobs));
  shrink(jobs, replay);
  return replay;
}

}  // namespace wattle::demo
