#include "demo/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace wattle::demo {
namespace {

constexpr Duration shortest_run = 2s;
constexpr Duration longest_run = 10s;
constexpr Bytes host_memory = 1_GiB;
constexpr Bytes least_memory = 32_MiB;
constexpr Bytes most_memory_asked = 256_MiB;

/// All the tasks of one job, taken together.
struct LoggedJob {
  std::string name;
  Time start;
  Time end;
  double cores = 0;
  double memory_share = 0;

  void add(const sim::WorkloadJob& part) {
    for (const sim::WorkloadTask& task : part.tasks) {
      end = std::max(end, part.arrival + task.program.runtime);
      cores += core_count(task.cores) * task.count;
      memory_share = std::max(memory_share, task.memory / sim::published_host().capacity.memory);
    }
  }
};

/// Where a log's tasks arrive one by one, each is called JOB/TASK.
std::vector<LoggedJob> first_jobs(const sim::Workload& workload) {
  std::vector<LoggedJob> jobs;
  for (const sim::WorkloadJob& part : workload.jobs) {
    const std::string name = part.name.substr(0, part.name.find('/'));
    const auto known =
        std::find_if(jobs.begin(), jobs.end(), [&](const auto& job) { return job.name == name; });
    if (known != jobs.end() && name != part.name)
      known->add(part);
    else if (jobs.size() < most_jobs)
      jobs.emplace_back(LoggedJob{.name = name, .start = part.arrival}).add(part);
  }
  return jobs;
}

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

Result<Replay> plan_replay(const std::string& log) {
  auto input = sim::read_input(log);
  if (!input) return fail(input.error());
  // Any count will do: the demo has its own hosts.
  const auto study = sim::prepare(*input, {.hosts = 1}, 1);
  if (!study) return fail(study.error());
  Replay replay{.log = std::move(*input)};
  shrink(first_jobs(*study->workload), replay);
  return replay;
}

}  // namespace wattle::demo
