#include "coordinator/logic/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/dependencies.hpp"
#include "coordinator/logic/failures.hpp"
#include "coordinator/logic/image_bars.hpp"
#include "coordinator/logic/migration/handover.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration longest_pause = 5min;

// Doubles with each quick end, so that a program that fails at once does not spin.
Duration pause_before_retry(Task& task) {
  const TaskRecord& record = task.record;
  if (record.restart_wanted || (record.started && *record.ended - *record.started >= longest_pause)) {
    task.quick_ends = 0;
    return Duration::zero();
  }
  return std::min<Duration>(longest_pause, 1s * (1 << std::min(task.quick_ends++, 10U)));
}

void begin_attempt(Task& task, HostId host, AttemptId attempt) {
  TaskRecord& record = task.record;
  if (!record.moves.present) {
    ++record.tries;
    record.moves.earlier.clear();
    record.moves.work_left.reset();
    record.moves.ran = {};
    record.moves.first_started.reset();
  }
  record.consumed_before = task.consumed();
  record.consumed = {};
  record.state = TaskState::assigned;
  record.attempt = attempt;
  record.host = host;
  record.started = record.ended = std::nullopt;
  record.outcome.reset();
  record.restart_wanted = false;
  task.health = Health::unknown;
  task.gpus.clear();
  task.phase = AttemptPhase::preparing;
  task.limit = task.spec->cores;
  task.limit_reason.clear();
  task.move_in_doubt_until = never;
  task.move_advised = false;
}

void finish(Cluster& cluster, Task& task, TaskState state, Time now) {
  cluster.release(task, now);
  task.record.state = state;
  if (!task.record.ended) task.record.ended = now;
  cluster.changed(task);

  Job& job = cluster.job(task.record.id.job);
  --job.unfinished;
  make_way(cluster, task);
  if (job.unfinished > 0) return;
  job.record.ended = now;
  cluster.changed(job);
  cluster.newly_ended.push_back(job.record.id);
  if (!cluster.keeps_records) return;
  const bool late = job.record.deadline && now > *job.record.deadline;
  const std::string_view result = name_of(job.state());
  cluster.log({.at = now,
               .kind = fmt::format("job.{}", result),
               .actor = std::string(automation),
               .job = job.record.id,
               .text = fmt::format("{}: {} after {}{}", job.record.spec->name, result,
                                   rounded(now - job.record.submitted), late ? ", past its deadline" : "")});
}

TaskState state_after(const Job& job, const Outcome& outcome) {
  if (outcome.succeeded() && job.record.spec->kind == JobKind::batch) return TaskState::done;
  if (job.record.cancelled) return TaskState::cancelled;
  return outcome.ending == Ending::lost ? TaskState::unknown : TaskState::failed;
}

// A container learns its peers' addresses when it is made.
void restart_peers_if_readdressed(Cluster& cluster, const Task& task, Time now) {
  Job& job = cluster.job(task.record.id.job);
  const auto address = [&](HostId host) { return cluster.host(host).record.facts->address; };
  if (job.record.spec->kind != JobKind::service || !task.record.host || task.record.moves.present ||
      address(*task.record.host) == address(*task.claimed_on))
    return;
  for (const Peer& peer : task.peers) {
    Task& other = job.tasks[peer.task];
    if (!is_on_host(other.record.state) || other.record.moves.present ||
        std::exchange(other.record.restart_wanted, true))
      continue;
    cluster.log(other, now, "task.restarting",
                fmt::format("is restarted, since {} has a new address", task.name()));
    cluster.changed(other);
    cluster.changed_orders(other);
  }
}

// Nothing of it ran, and through no fault of its own, so it costs no try.
bool bounces(Cluster& cluster, const Task& task, const Outcome& outcome, Time now) {
  if (outcome.obstacle == Obstacle::none || task.record.stop_wanted) return false;
  // It did run before its move, and its owner has not let it begin anew.
  if (task.record.moves.first_started && task.spec->migrate == Migrate::checkpoint) return false;
  return outcome.obstacle == Obstacle::gpus_taken || bar_after_failure(cluster, task, outcome.obstacle, now);
}

void explain_stop(const Job& job, const Task& task, Outcome& outcome) {
  // One that was told to stop as it was handed over goes nowhere.
  if (outcome.ending == Ending::moved) outcome.ending = Ending::stopped;
  if (outcome.ending == Ending::stopped && !job.record.cancelled)
    outcome.detail = task.record.stop_wanted || !task.record.restart_wanted
                         ? "a linked task did not start"
                         : "a linked task has a new address";
}

void queue_again(Cluster& cluster, Task& task, bool bounced, Time now) {
  TaskRecord& record = task.record;
  cluster.release(task, now);
  record.state = TaskState::queued;
  record.not_before = now + pause_before_retry(task);
  if (bounced) --record.tries;
  cluster.newly_queued.push_back(record.id);
  cluster.changed(task);
}

}  // namespace

void assign_task(Cluster& cluster, Task& task, Time now) {
  if (!task.peers.empty()) restart_peers_if_readdressed(cluster, task, now);
  if (cluster.keeps_records) task.assigned_at = now;
  const AttemptId attempt =
      std::exchange(cluster.counters.next_attempt, after(cluster.counters.next_attempt));
  begin_attempt(task, *task.claimed_on, attempt);
  cluster.host(*task.claimed_on).attempts.set(attempt, {&task});
  cluster.changed_orders(task);
  cluster.changed(task);
}

void adopt_attempt(Cluster& cluster, Task& task, HostId host, AttemptId attempt, Time now) {
  if (is_on_host(task.record.state)) cluster.host(*task.record.host).attempts.erase(*task.record.attempt);
  Handover(cluster, task, now).drop();
  cluster.release(task, now);
  begin_attempt(task, host, attempt);
  cluster.claim_where_recorded(task, now);
  make_way(cluster, task);
  cluster.withdrawn.push_back(task.record.id);
  cluster.changed(task);
  cluster.log(task, now, "task.adopted", "was found on this host, so it is not started again");
}

void end_attempt(Cluster& cluster, Task& task, Outcome outcome, Time ended, Time now) {
  Job& job = cluster.job(task.record.id.job);
  const bool is_service = job.record.spec->kind == JobKind::service;
  cluster.signatures.note_end(task, is_service || (outcome.succeeded() && task.record.moves.earlier.empty()));
  if (Handover(cluster, task, now).on_attempt_ended(outcome, ended)) return;
  TaskRecord& record = task.record;
  explain_stop(job, task, outcome);
  // A service that has run is not given up for one start that fails.
  const bool breaks_group =
      outcome.ending == Ending::not_started && !task.peers.empty() && (!is_service || record.tries == 1);
  const TaskState state = state_after(job, outcome);
  const bool bounced = !breaks_group && bounces(cluster, task, outcome, now);
  const bool again = state != TaskState::done && !breaks_group &&
                     (bounced || may_run_again(job, task) || is_hosts_fault(cluster, task, outcome));
  if (record.consumed.gpu_energy)
    cluster.accounts.book_gpu_energy(job.record.owner, *record.consumed.gpu_energy);

  if (cluster.keeps_records)
    cluster.log(task, now, "task.ended", describe(outcome) + (again ? "; it will run again" : ""));
  cluster.host(*record.host).attempts.erase(*record.attempt);
  record.ended = ended;
  record.outcome = std::move(outcome);
  if (cluster.keeps_records && !bounced) judge_host_by(cluster, task, now);
  if (state == TaskState::done) cluster.runs.note(job.record, task);
  if (again) {
    queue_again(cluster, task, bounced, now);
  } else {
    finish(cluster, task, state, now);
  }
  // Linked tasks start together or not at all.
  if (record.started && !breaks_group) return;
  for (const std::uint32_t member : job.groups[task.group]) {
    Task& other = job.tasks[member];
    if (breaks_group) stop_task(cluster, other, now);
    if (other.record.state == TaskState::assigned) cluster.orders_changed.insert(*other.record.host);
  }
}

void stop_task(Cluster& cluster, Task& task, Time now) {
  if (is_over(task.record.state) || std::exchange(task.record.stop_wanted, true)) return;
  cluster.changed(task);
  if (is_on_host(task.record.state)) {
    cluster.changed_orders(task);
    return;
  }
  cluster.withdrawn.push_back(task.record.id);
  const bool cancelled = cluster.job(task.record.id.job).record.cancelled;
  finish(cluster, task, cancelled ? TaskState::cancelled : TaskState::failed, now);
}

void reject_task(Cluster& cluster, Task& task, std::string why, Time now) {
  cluster.log(task, now, "task.rejected", fmt::format("is rejected, as its job asks: {}", why));
  task.record.outcome = Outcome{.ending = Ending::not_started, .detail = std::move(why)};
  finish(cluster, task, TaskState::rejected, now);
}

void fail_unstarted(Cluster& cluster, Task& task, std::string why, Time now) {
  task.record.outcome = Outcome{.ending = Ending::not_started, .detail = std::move(why)};
  stop_task(cluster, task, now);
}

bool may_run_again(const Job& job, const Task& task) {
  if (task.record.stop_wanted) return false;
  return job.record.spec->kind == JobKind::service || task.record.tries <= task.spec->retries;
}

}  // namespace wattle::coordinator
