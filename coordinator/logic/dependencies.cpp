#include "coordinator/logic/dependencies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/tasks.hpp"

namespace wattle::coordinator {
namespace {

void queue_deferred(Cluster& cluster, Job& job) {
  if (!job.awaited.empty() || job.record.cancelled) return;
  const std::size_t most = job.record.spec->max_parallel.value_or(max_tasks_per_job);
  while (job.deferred > 0 && job.unfinished - job.deferred < most) {
    Task& task = job.tasks[job.next_deferred++];
    if (!std::exchange(task.deferred, false)) continue;
    --job.deferred;
    cluster.newly_queued.push_back(task.record.id);
  }
}

std::string how_it_ended(const Job& job) {
  return fmt::format("job {} has ended as {}", number(job.record.id), name_of(job.state()));
}

void settle(Cluster& cluster, Job& job, const Job& earlier, Time now) {
  if (job.record.ended) return;
  if (earlier.state() == TaskState::done ||
      std::ranges::count(job.record.spec->after, earlier.record.id) == 0) {
    job.awaited.erase(earlier.record.id);
    return queue_deferred(cluster, job);
  }
  for (Task& task : job.tasks)
    if (task.record.state == TaskState::queued)
      fail_unstarted(cluster, task, how_it_ended(earlier) + ", and had to succeed first", now);
}

}  // namespace

Result<> check_can_await(const Job& earlier, bool must_succeed) {
  if (!must_succeed || (earlier.record.ended ? earlier.state() == TaskState::done
                                             : earlier.record.spec->kind == JobKind::batch))
    return {};
  return fail("the job could never start",
              earlier.record.ended
                  ? how_it_ended(earlier)
                  : fmt::format("job {} is a service, which never succeeds", number(earlier.record.id)),
              "to wait for its end, however that comes, use after_any (--after-any)");
}

void queue_job(Cluster& cluster, Job& job) {
  const JobSpec& spec = *job.record.spec;
  for (const auto* ids : {&spec.after, &spec.after_any}) {
    for (const JobId id : *ids) {
      const Job* earlier = cluster.find_job(id);
      if (earlier != nullptr && !earlier->record.ended && job.awaited.insert(id).second)
        cluster.dependents.emplace(id, job.record.id);
    }
  }
  for (Task& task : job.tasks) {
    if (task.record.state != TaskState::queued) continue;
    task.deferred = !task.record.attempt;
    if (task.deferred)
      ++job.deferred;
    else
      cluster.newly_queued.push_back(task.record.id);
  }
  queue_deferred(cluster, job);
}

void make_way(Cluster& cluster, Task& task) {
  Job& job = cluster.job(task.record.id.job);
  if (std::exchange(task.deferred, false)) --job.deferred;
  if (job.deferred > 0) queue_deferred(cluster, job);
}

void settle_dependents(Cluster& cluster, Time now) {
  // The list grows as a chain of jobs fails.
  for (std::size_t next = 0; next < cluster.newly_ended.size() && !cluster.dependents.empty(); ++next) {
    const JobId ended = cluster.newly_ended[next];
    while (const auto link = cluster.dependents.extract(ended))
      if (cluster.find_job(link.mapped()) != nullptr)
        settle(cluster, cluster.job(link.mapped()), cluster.job(ended), now);
  }
}

}  // namespace wattle::coordinator
