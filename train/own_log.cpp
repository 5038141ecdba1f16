#include "train/own_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "report/numbers.hpp"
#include "sim/inputs/input.hpp"

namespace wattle::train {
namespace {

using report::counted;
using sim::Episode;
using sim::EpisodeTask;
using sim::WorkloadJob;

constexpr std::size_t least_jobs = 20;
constexpr std::size_t percent_to_learn_from = 70;
// These keep a test within minutes, and an episode within milliseconds.
constexpr std::uint64_t most_trial_tasks = 20'000;
constexpr Duration longest_trial = 7 * 24h;
constexpr int longest_task_in_slots = 1000;
/// The reward finds the cores from the speed, which must therefore rise with them.
constexpr double least_parallel = 0.01;
/// So many tasks in a row count as having come at about the same time.
constexpr std::size_t neighbours = 100;

bool fits(const EpisodeTask& task, const Resources& host) {
  return task.spec.cores <= host.cores && task.spec.memory <= host.memory;
}

bool can_grow_on(const EpisodeTask& task, const Resources& host) {
  return fits(task, host) && task.spec.cores < std::min({host.cores, task.program.max_cores,
                                                         task.spec.max_cores.value_or(host.cores)});
}

std::shared_ptr<const sim::Workload> first_days_of(std::span<const WorkloadJob> jobs,
                                                   const sim::Workload& whole) {
  sim::Workload part{
      .slot = whole.slot, .begins_warm = whole.begins_warm, .move_penalty = whole.move_penalty};
  const Duration origin = jobs.front().arrival - Time{};
  std::uint64_t tasks = 0;
  for (WorkloadJob job : jobs) {
    job.arrival -= origin;
    if (job.deadline) *job.deadline -= origin;
    if (tasks >= most_trial_tasks || job.arrival > Time{longest_trial}) break;
    for (const sim::WorkloadTask& task : job.tasks) tasks += task.count;
    part.jobs.push_back(std::move(job));
  }
  return std::make_shared<const sim::Workload>(std::move(part));
}

template <class Number>
std::string flag_for(std::string_view name, const std::optional<Number>& value) {
  return value ? fmt::format(" --{} {}", name, *value) : "";
}

}  // namespace

Result<OwnLog> OwnLog::read(const LogOptions& options, std::uint64_t seed) {
  const auto input = sim::read_input(options.path);
  if (!input) return fail(input.error());
  sim::Choices choices{.hosts = options.hosts,
                       .deadline_factor = options.deadline_factor,
                       .headroom = options.headroom,
                       .parallel = options.parallel,
                       .estimate_error = options.estimate_error,
                       .movable = options.movable};
  std::optional<std::string> cluster_hash;
  if (!options.cluster.empty()) {
    auto cluster = sim::read_cluster_file(options.cluster);
    if (!cluster) return fail(cluster.error());
    choices.fleet = std::move(cluster->fleet);
    choices.fleet_assumptions = std::move(cluster->assumptions);
    cluster_hash = "sha256:" + cluster->sha256;
  }
  auto study = sim::prepare(*input, choices, seed);
  if (!study) return fail(study.error());

  auto log = split(*study->workload, std::move(study->fleet));
  if (!log) return log;
  log->flags_ = "--log " + (input->sha256.empty() ? input->name : "sha256:" + input->sha256) +
                flag_for("cluster", cluster_hash) + flag_for("hosts", options.hosts) +
                flag_for("headroom", options.headroom) + flag_for("parallel", options.parallel) +
                flag_for("deadline-factor", options.deadline_factor) +
                flag_for("estimate-error", options.estimate_error) + (options.movable ? " --movable" : "");
  log->warnings_ = std::move(study->warnings);
  for (const auto& [reason, rows] : input->skipped)
    log->assumptions_.push_back(fmt::format("Skipped {}, the first in line {}: {}.",
                                            counted(rows.count, "row"), rows.first_line, reason));
  std::ranges::move(study->assumptions, std::back_inserter(log->assumptions_));
  return log;
}

Result<OwnLog> OwnLog::split(const sim::Workload& workload, sim::Fleet fleet) {
  const std::span<const WorkloadJob> jobs = workload.jobs;
  if (jobs.size() < least_jobs)
    return fail("the log is too short to learn from and test on", "it has " + counted(jobs.size(), "job"),
                fmt::format("give one of at least {}", least_jobs));
  const std::size_t earlier = jobs.size() * percent_to_learn_from / 100;
  OwnLog log;
  log.trial_ = {first_days_of(jobs.subspan(earlier), workload), std::move(fleet)};
  log.slot_ = workload.slot.value_or(Episode().slot);
  for (const WorkloadJob& job : jobs.first(earlier))
    if (job.kind == JobKind::batch) log.learn_from(job);
  if (log.tasks_.empty())
    return fail("there is nothing to learn from this log",
                "its earlier jobs are all services, which qmix does not scale", "give one with batch jobs");
  if (log.growing_.empty())
    return fail("there is nothing to learn from this log",
                "none of its earlier batch tasks can use more cores than it asked for",
                "if yours can, say how many times as many with --headroom");
  for (const std::size_t index : log.growing_)
    log.mean_serial_share_ +=
        (1 - log.tasks_[index].program.parallel) / static_cast<double>(log.growing_.size());
  return log;
}

void OwnLog::learn_from(const WorkloadJob& job) {
  const sim::Fleet& fleet = trial_.fleet;
  for (const sim::WorkloadTask& logged : job.tasks) {
    const double scale =
        std::min(1.0, longest_task_in_slots * to_seconds(slot_) / to_seconds(logged.program.runtime));
    const auto scaled = [&](Duration span) { return from_seconds(to_seconds(span) * scale); };
    EpisodeTask task{.spec = {.cores = logged.cores, .max_cores = logged.ceiling, .memory = logged.memory},
                     .program = logged.program};
    task.program.runtime = scaled(logged.program.runtime);
    task.program.parallel = std::max(task.program.parallel, least_parallel);
    if (logged.estimate) task.spec.runtime = scaled(*logged.estimate);
    if (job.deadline) task.deadline = Time{scaled(*job.deadline - job.arrival)};
    const auto has_room = [&](const sim::FleetHost& host) {
      return can_grow_on(task, fleet.types[host.type].capacity);
    };
    if (task.program.max_cores > task.spec.cores && std::ranges::any_of(fleet.hosts, has_room))
      growing_.push_back(tasks_.size());
    tasks_.push_back(std::move(task));
  }
}

Episode OwnLog::host_for(const EpisodeTask& task, Random& random) const {
  const sim::Fleet& fleet = trial_.fleet;
  std::size_t host = random.below(fleet.hosts.size());
  while (!can_grow_on(task, fleet.type_of(host).capacity)) host = (host + 1) % fleet.hosts.size();
  return {.capacity = fleet.type_of(host).capacity, .curve = fleet.type_of(host).power.curve, .slot = slot_};
}

Episode OwnLog::episode(Random& random) const {
  const std::size_t first = growing_[random.below(growing_.size())];
  // A coordinator that has seen enough runs knows about this much.
  const Precedent precedent{.serial_share =
                                random.chance(0.7) ? std::optional(mean_serial_share_) : std::nullopt};
  const MakeTask make_task = [&](const Episode& host) {
    const EpisodeTask& near = tasks_[first + random.below(std::min(neighbours, tasks_.size() - first))];
    EpisodeTask task = host.tasks.empty() || !fits(near, host.capacity) ? tasks_[first] : near;
    task.precedent = precedent;
    return task;
  };
  const double load = random.uniform(0.15, 1);
  Episode episode = filled(host_for(tasks_[first], random), load, make_task);
  if (random.chance(share_with_later_work)) add_later_work(episode, random, make_task);
  return episode;
}

}  // namespace wattle::train
