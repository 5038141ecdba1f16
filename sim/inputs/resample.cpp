#include "sim/inputs/resample.hpp"

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"

namespace wattle::sim {
namespace {

constexpr std::int64_t stretches_in_a_log = 12;
constexpr std::int64_t most_stretches = 10'000'000;
/// A job takes about 500 bytes while it is drawn.
constexpr double most_containers = 1e7;
/// Sets these draws apart from others of the same seed.
constexpr std::uint64_t resample_draws = 0x2e5a;

Duration runtime_of(const LoggedJob& job) {
  Duration longest{};
  for (const LoggedTask& task : job.tasks) longest = std::max(longest, task.runtime);
  return longest;
}

/// How long runs last, from a log that saw only the beginning of some.
class Lifetimes {
 public:
  Lifetimes(const Log& log, Duration length) : tail_from_(length / 8) {
    double ended = 0;
    double log_sum = 0;
    for (const LoggedJob& job : log.jobs) {
      const Duration runtime = runs_.emplace_back(runtime_of(job), job.cut_short).first;
      cut_short += job.cut_short ? 1 : 0;
      if (runtime <= tail_from_) continue;
      ended += job.cut_short ? 0 : 1;
      log_sum += std::log(to_seconds(runtime) / to_seconds(tail_from_));
    }
    std::ranges::sort(runs_);
    if (ended > 0) exponent = ended / log_sum;
  }

  /// A short run goes on like one of those that lasted longer, as in Kaplan and Meier's estimate. A long one
  /// follows the tail.
  double seconds_for(Duration age, Random& random) const {
    while (age < tail_from_) {
      const auto longer = std::ranges::upper_bound(runs_, std::pair(age, true));
      if (longer == runs_.end()) break;
      const auto& [runtime, is_cut] = longer[static_cast<std::ptrdiff_t>(random.below(runs_.end() - longer))];
      if (!is_cut) return to_seconds(runtime);
      age = runtime;
    }
    return to_seconds(std::max(age, tail_from_)) * std::pow(1 - random.uniform(), -1 / exponent);
  }

  [[nodiscard]] std::string explanation() const {
    return fmt::format(
        "A run that the log cut short ({}) goes on like the log's longer ones, and past {} by a Pareto tail "
        "with the exponent {:.2f}, fitted to the log.",
        counted(cut_short, "run"), rounded(tail_from_), exponent);
  }

  std::uint64_t cut_short = 0;
  double exponent = 1;  ///< By maximum likelihood, with the runs that were cut short counted as censored.

 private:
  Duration tail_from_;
  std::vector<std::pair<Duration, bool>> runs_;
};

LoggedJob copy_at(LoggedJob job, Time arrival, Time end, const Lifetimes& lifetimes, Random& random) {
  if (job.deadline) job.deadline = arrival + (*job.deadline - job.arrival);
  job.arrival = arrival;
  const double most = to_seconds(end - arrival);
  for (LoggedTask& task : job.tasks) {
    const double seconds =
        job.cut_short ? lifetimes.seconds_for(task.runtime, random) : to_seconds(task.runtime);
    task.runtime = from_seconds(std::min(seconds, most));
  }
  return job;
}

}  // namespace

Result<Log> resampled(const Log& log, Duration span, std::optional<std::uint32_t> jobs, std::uint64_t seed) {
  const Time first = log.jobs.front().arrival;
  const Duration length = log.jobs.back().arrival - first;
  if (length < 1min)
    return fail("cannot resample the log", "its jobs all arrive within a minute", "give a longer one");
  const Duration stretch = length / stretches_in_a_log;
  const double at_own_rate = static_cast<double>(log.jobs.size()) * to_seconds(span) / to_seconds(length);
  const double copies = jobs ? *jobs / at_own_rate : 1;
  if (span / stretch > most_stretches || span <= Duration::zero())
    return fail("cannot resample the log", fmt::format("{} is out of range", to_text(span)),
                "give another time");
  if (copies * static_cast<double>(log.containers) * to_seconds(span) / to_seconds(length) > most_containers)
    return fail("cannot resample the log", "that would make over ten million tasks",
                "give a shorter time, or --set resample_jobs=N");

  const Lifetimes lifetimes(log, length);
  Log drawn{.assumptions = log.assumptions,
            .fleet = log.fleet,
            .machine_size = log.machine_size,
            .memory_in_shares = log.memory_in_shares};
  Random random{seed, resample_draws};
  for (Time start; start < Time{span}; start += stretch) {
    const Time from = first + from_seconds(random.uniform(0, to_seconds(length - stretch)));
    const Time to = from + std::min(stretch, Time{span} - start);
    auto job = std::ranges::lower_bound(log.jobs, from, {}, &LoggedJob::arrival);
    for (; job != log.jobs.end() && job->arrival < to; ++job) {
      for (auto left = static_cast<std::uint64_t>(copies + random.uniform()); left > 0; --left) {
        drawn.add(copy_at(*job, start + (job->arrival - from), Time{span}, lifetimes, random));
        drawn.jobs.back().name = std::to_string(drawn.jobs.size());
      }
    }
  }
  if (drawn.jobs.empty())
    return fail("cannot resample the log", "the draw holds no job", "give a longer time");
  drawn.assume(
      fmt::format("As --resample says, the {} are drawn from the log in stretches of {}, and end within {}.",
                  counted(drawn.jobs.size(), "job"), rounded(stretch), to_text(span)));
  if (lifetimes.cut_short > 0) {
    std::erase_if(drawn.assumptions,
                  [](const Assumption& each) { return each.topic == Topic::cut_short_runs; });
    drawn.assume(lifetimes.explanation(), Topic::cut_short_runs);
  }
  return drawn;
}

}  // namespace wattle::sim
