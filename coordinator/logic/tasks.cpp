#include "coordinator/logic/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/failures.hpp"
#include "coordinator/logic/migration/handover.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration longest_pause = 5min;

// Doubles with each try, so that a program that fails at once does not spin.
Duration pause_before_retry(const TaskRecord& record) {
  if (record.started && *record.ended - *record.started >= longest_pause) return Duration::zero();
  return std::min<Duration>(longest_pause, 1s * (1 << std::min(record.tries - 1, 10U)));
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
  if (--job.unfinished > 0) return;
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

}  // namespace

void assign_task(Cluster& cluster, Task& task, Time now) {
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
  cluster.claim_where_recorded(task);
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
  // One that was told to stop as it was handed over goes nowhere.
  if (outcome.ending == Ending::moved) outcome.ending = Ending::stopped;
  if (outcome.ending == Ending::stopped && !job.record.cancelled)
    outcome.detail = "a linked task did not start";
  const bool breaks_group = outcome.ending == Ending::not_started && !task.peers.empty();
  const TaskState state = state_after(job, outcome);
  const bool again = state != TaskState::done && !breaks_group &&
                     (may_run_again(job, task) || is_hosts_fault(cluster, task, outcome));

  if (cluster.keeps_records)
    cluster.log(task, now, "task.ended", describe(outcome) + (again ? "; it will run again" : ""));
  cluster.host(*record.host).attempts.erase(*record.attempt);
  record.ended = ended;
  record.outcome = std::move(outcome);
  if (cluster.keeps_records) judge_host_by(cluster, task, now);
  if (state == TaskState::done) cluster.runs.note(job.record, task);
  if (again) {
    cluster.release(task, now);
    record.state = TaskState::queued;
    record.not_before = now + pause_before_retry(record);
    cluster.newly_queued.push_back(record.id);
    cluster.changed(task);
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

bool may_run_again(const Job& job, const Task& task) {
  if (task.record.stop_wanted) return false;
  return job.record.spec->kind == JobKind::service || task.record.tries <= task.spec->retries;
}

}  // namespace wattle::coordinator
