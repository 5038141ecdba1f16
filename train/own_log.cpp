#include "train/own_log.hpp"

#include <algorithm>

namespace wattle::train {
namespace {

using sim::Episode;
using sim::EpisodeTask;
using sim::WorkloadJob;

/// It keeps an episode within milliseconds.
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

}  // namespace

Result<OwnLog> OwnLog::from(const LogStudy& study) {
  OwnLog log;
  log.provenance_ = study.provenance;
  log.trial_ = study.trial_of(study.later());
  log.slot_ = study.workload->slot.value_or(Episode().slot);
  for (const WorkloadJob& job : study.earlier())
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
