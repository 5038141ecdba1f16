#include "coordinator/logic/failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration quick_failure = 1min;
constexpr Duration closed_for = 1h;

// Another copy of it has run several times as long on another host.
bool outlived_by_a_copy(const Job& job, const Task& task, Duration lived, Time now) {
  return std::ranges::any_of(job.tasks, [&](const Task& other) {
    return other.spec == task.spec && other.record.state == TaskState::running &&
           other.record.host != task.record.host && now - *other.record.started > 3 * lived + 1s;
  });
}

// A job that is simply broken fails everywhere, and must not close one host after another.
bool works_elsewhere(const Cluster& cluster, const Task& task, Duration lived, Time now) {
  const HostId host = *task.record.host;
  if (task.record.outcome->ending == Ending::not_started)
    return cluster.images.started_elsewhere(*task.spec, host);
  return cluster.images.succeeded_elsewhere(*task.spec, host) ||
         outlived_by_a_copy(*cluster.find_job(task.record.id.job), task, lived, now);
}

// The evidence can mislead, so it never closes more than a third of the hosts, or one of two.
bool may_close_another(const Cluster& cluster) {
  std::size_t joined = 0;
  std::size_t closed = 0;
  for (const Host& host : cluster.hosts) {
    if (host.record.removed || !host.record.facts) continue;
    ++joined;
    closed += host.record.closure ? 1 : 0;
  }
  return closed < (joined + 1) / 3;
}

}  // namespace

bool is_hosts_fault(const Cluster& cluster, const Task& task, const Outcome& outcome) {
  const TaskRecord& record = task.record;
  const Host& host = cluster.host(*record.host);
  // A host that is still open after that many could take the task back for ever.
  const bool may_yet_close = host.failures < cluster.settings.max_failures;
  if (outcome.ending != Ending::not_started || record.stop_wanted || record.moves.first_started ||
      (!may_yet_close && !host.record.closure))
    return false;
  const auto is_a_hopeful_copy = [&](const Task& other) {
    return other.spec == task.spec && other.record.host != record.host &&
           (other.record.started || (other.record.state == TaskState::assigned && record.tries == 1));
  };
  return cluster.images.succeeded_elsewhere(*task.spec, host.id()) ||
         std::ranges::any_of(cluster.find_job(record.id.job)->tasks, is_a_hopeful_copy);
}

void judge_host_by(Cluster& cluster, const Task& task, Time now) {
  const TaskRecord& record = task.record;
  const Outcome& outcome = *record.outcome;
  Host& host = cluster.host(*record.host);
  if (outcome.succeeded()) {
    host.failures = 0;
    return cluster.images.note_succeeded(*task.spec, host.id());
  }
  const Duration lived = record.started ? *record.ended - *record.started : Duration::zero();
  const bool failed =
      outcome.ending == Ending::not_started || (outcome.ending == Ending::exited && lived < quick_failure);
  const std::uint32_t most = cluster.settings.max_failures;
  if (!failed || record.stop_wanted || most == 0 || ++host.failures < most || host.record.closure) return;
  if (!works_elsewhere(cluster, task, lived, now) || !may_close_another(cluster)) return;

  host.record.closure = {
      .until = now + closed_for,
      .why = fmt::format(
          "{} tasks in a row failed on it at once; the last, of job {}, works on other hosts but {}",
          host.failures, number(record.id.job), describe(outcome))};
  cluster.log(host, now, "host.closed",
              fmt::format("takes no work for {}: {}", rounded(closed_for), host.record.closure->why));
  cluster.changed(host);
}

Time review_closure(Cluster& cluster, Host& host, Time now) {
  if (!host.record.closure) return never;
  if (now < host.record.closure->until) return host.record.closure->until;
  host.record.closure.reset();
  host.failures = std::max(host.failures, cluster.settings.max_failures);
  cluster.log(host, now, "host.reopened", "takes work again; one more failure closes it anew");
  cluster.changed(host);
  return never;
}

}  // namespace wattle::coordinator
