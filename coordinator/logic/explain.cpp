#include "coordinator/logic/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/logic/migration/handover.hpp"
#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/withheld.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// The first task in the job's own state, passing over any that wattle stopped for a linked task's fault.
const Task& telling_task(const Job& job) {
  const TaskState state = job.state();
  const auto rank = [&](const Task& task) {
    return std::pair(task.record.state != state, task.record.stop_wanted);
  };
  return *std::min_element(job.tasks.begin(), job.tasks.end(),
                           [&](const Task& a, const Task& b) { return rank(a) < rank(b); });
}

std::string explain_ending(const Cluster& cluster, const TaskRecord& record) {
  if (!record.outcome) {
    return record.state == TaskState::cancelled ? "it was cancelled before it started"
                                                : "a linked task did not start";
  }
  if (record.outcome->ending != Ending::not_started || !record.host) return "it " + describe(*record.outcome);
  return fmt::format("it did not start on {}: {}", cluster.host(*record.host).name(), record.outcome->detail);
}

// Empty if a host would take it at the next slot.
std::string why_no_target(const Cluster& cluster, const Task& task, Time now) {
  const MovePlan plan(cluster, now);
  Misfits misfits;
  bool any_other = false;
  for (const Host* target : plan.hosts()) {
    const std::optional<Misfit> misfit = plan.misfit({.id = task.record.id}, *target);
    if (!misfit) return {};
    misfits.count(*misfit);
    any_other = true;
  }
  if (!task.move_refusals.empty() && now < task.move_refusals.back().until)
    return task.move_refusals.back().why;
  return any_other ? fmt::format("no host that is on can take it ({})", misfits.describe())
                   : "no other host that could take it is on, and a move wakes none";
}

// Empty unless something keeps a task from a move that its job or an operator asks for.
std::string why_it_stays(const Cluster& cluster, const Task& task, Time now) {
  if (task.record.state != TaskState::running || task.phase != AttemptPhase::running ||
      task.record.moves.present)
    return {};
  const Host& host = cluster.host(*task.record.host);
  const bool is_to_leave = is_withheld(host);
  if (task.spec->migrate == Migrate::stay && !is_to_leave) return {};
  if (task.may_move() && !host.record.facts->can_hand_over)
    return "its host's agent is too old to move tasks";
  if (const auto obstacle = immobility(cluster, task, now)) return describe(*obstacle, task, now);
  if (!is_to_leave) return {};
  if (cluster.settings.panic) return "an operator called a panic";
  return cluster.settings.advises ? "wattle only advises" : why_no_target(cluster, task, now);
}

std::string explain_running(const Cluster& cluster, const Task& task, Time now) {
  const Host& host = cluster.host(*task.record.host);
  std::string line = task.limit_reason.empty()
                         ? fmt::format("it runs on {} at its request", host.name())
                         : fmt::format("it runs on {} with a CPU limit of {} ({})", host.name(),
                                       to_text(task.limit), task.limit_reason);
  if (task.health == Health::failing) line += ", and fails its health check";
  if (const std::string why = why_it_stays(cluster, task, now); !why.empty())
    line += ", and stays there: " + why;
  return line;
}

std::string explain_on_host(const Cluster& cluster, const Job& job, const Task& task, Time now) {
  const Host& host = cluster.host(*task.record.host);
  if (host.silence_noted)
    return fmt::format("{} is silent, so what became of it is unknown until it reports", host.name());
  if (task.is_to_stop()) return fmt::format("{} is stopping it", host.name());
  if (task.record.moves.present) return describe_move(cluster, task);
  if (task.move_in_doubt_until != never)
    return fmt::format("{} has stopped it for a move, and it goes on once the other hosts have reported",
                       host.name());
  if (task.phase == AttemptPhase::finishing)
    return fmt::format("it has ended, and {} is sending its log", host.name());
  if (task.record.state == TaskState::running) return explain_running(cluster, task, now);
  if (task.phase == AttemptPhase::preparing) {
    return fmt::format("{} is preparing it, and pulls its image if it must", host.name());
  }
  return job.may_start(task.group)
             ? fmt::format("{} is starting it", host.name())
             : fmt::format("it is ready on {}, and waits for its linked tasks", host.name());
}

// Names a task that keeps the host on, and if it can, one that no move will take away.
std::string name_a_task(const Cluster& cluster, const Host& host, Time now) {
  const auto job_of = [&](TaskId id) {
    return fmt::format("job {} ({})", number(id.job), cluster.find_job(id.job)->record.spec->name);
  };
  for (const TaskId id : host.tasks) {
    const std::string why = why_it_stays(cluster, cluster.task(id), now);
    if (!why.empty()) return fmt::format("; {} stays: {}", job_of(id), why);
  }
  if (host.tasks.empty()) return {};
  return fmt::format(", {} {}", host.tasks.size() > 1 ? "among them one of" : "of",
                     job_of(*host.tasks.begin()));
}

std::string why_deferred(const Job& job) {
  if (job.awaited.empty())
    return fmt::format("its job runs at most {} task(s) at once (max_parallel)",
                       job.record.spec->max_parallel.value_or(0));
  const std::size_t others = job.awaited.size() - 1;
  return fmt::format("it waits for job {}{} to end", number(*job.awaited.begin()),
                     others == 0 ? "" : fmt::format(" and {} more", others));
}

std::string warn_if_late(const Cluster& cluster, const Job& job, const Task& task, Time now) {
  if (job.record.deadline && now > *job.record.deadline)
    return fmt::format("; its deadline passed {} ago", rounded(now - *job.record.deadline));
  const Time latest = latest_start(cluster, Unit(job, {&task.record.id.index, 1}));
  const Time ready = task.claimed_on ? ready_at(cluster.host(*task.claimed_on), cluster.settings, now) : now;
  if (latest == never || ready <= latest) return {};
  return fmt::format("; counting boot and pull time, it would end {} late at its request",
                     rounded(ready - latest));
}

std::string explain_on(const Coordinator& logic, const Host& host, Time now) {
  const PowerRecord& power = host.record.power;
  if (host.silence_noted)
    return fmt::format("it has not reported for {}, and gets no work", rounded(now - host.heard));
  if (power.test == PowerTest::probing) return "its power test is asking its BMC";
  if (!host.not_ready.empty()) return fmt::format("it takes no work: {}", host.not_ready);
  const std::optional<StaysOn> reason = logic.why_on(host, now);
  std::string line = reason ? describe(*reason, host, now) : "it is about to go off";
  if (reason && reason->why == StaysOn::Why::runs_tasks) line += name_a_task(logic.cluster(), host, now);
  if (power.hold == Hold::off) line += "; an operator holds it off";
  return line;
}

std::string explain_off(const Settings& settings, const Host& host, Time now) {
  const PowerRecord& power = host.record.power;
  if (power.hold == Hold::off && !settings.panic)
    return fmt::format("an operator holds it off; `wattle host resume {}` ends that", host.name());
  if (host.tasks.empty() && host.record.leases.empty() && power.hold == Hold::none && !settings.panic)
    return "there is no work for it";
  if (const Time rested = power.since + settings.min_off;
      now < rested && power.hold == Hold::none && !settings.panic) {
    return fmt::format("{}, but it stays off for {} more (power.min_off)",
                       host.tasks.empty() ? "it is reserved" : "work waits for it", rounded(rested - now));
  }
  return "it is wanted, but other hosts are booting (power.max_booting)";
}

std::string explain_power(const Coordinator& logic, const Host& host, Time now) {
  const PowerRecord& power = host.record.power;
  const std::string for_long = rounded(now - power.since);
  switch (power.state) {
    case PowerState::on: return explain_on(logic, host, now);
    case PowerState::closing: return "its agent is checking whether it may shut down";
    case PowerState::stopping:
    case PowerState::stuck: return fmt::format("it began to shut down {} ago", for_long);
    case PowerState::off: return explain_off(logic.cluster().settings, host, now);
    case PowerState::waking:
      return fmt::format("it was switched on {} ago, and has not reported yet", for_long);
  }
  return {};
}

}  // namespace

TaskState shown_state(const Cluster& cluster, const Task& task) {
  const bool out_of_sight = is_on_host(task.record.state) && cluster.host(*task.record.host).silence_noted;
  return out_of_sight ? TaskState::unknown : task.record.state;
}

TaskState shown_state(const Cluster& cluster, const Job& job) {
  const TaskState state = job.state();
  const auto in_sight = [&](const Task& task) { return is_on_host(shown_state(cluster, task)); };
  return is_on_host(state) && std::none_of(job.tasks.begin(), job.tasks.end(), in_sight) ? TaskState::unknown
                                                                                         : state;
}

std::string_view shown_state(const Host& host) {
  if (!host.record.facts) return "invited";
  switch (host.record.power.state) {
    case PowerState::on: return host.reporting ? "on" : "silent";
    case PowerState::closing: return "closing";
    case PowerState::stopping: return "stopping";
    case PowerState::stuck: return "stuck";
    case PowerState::off: return "off";
    case PowerState::waking: return "waking";
  }
  return {};
}

std::string explain(const Coordinator& logic, const Job& job, const Task& task, Time now) {
  const TaskRecord& record = task.record;
  if (is_on_host(record.state)) return explain_on_host(logic.cluster(), job, task, now);
  if (is_over(record.state)) return explain_ending(logic.cluster(), record);
  std::string line = "it has just been queued";
  if (task.deferred) line = why_deferred(job);
  if (const auto reason = logic.why_waiting(job, task, now)) line = describe(*reason);
  if (task.claimed_on && logic.cluster().host(*task.claimed_on).availability() != Availability::awake) {
    const Host& host = logic.cluster().host(*task.claimed_on);
    line += fmt::format(" ({}: {})", host.name(), explain(logic, host, now));
  }
  line += warn_if_late(logic.cluster(), job, task, now);
  if (record.outcome) line += "; its last try " + describe(*record.outcome);
  return line;
}

std::string explain(const Coordinator& logic, const Job& job, Time now) {
  const TaskState state = job.state();
  if (job.tasks.size() == 1) return explain(logic, job, job.tasks.front(), now);
  if (state == TaskState::done) return fmt::format("all {} tasks exited with code 0", job.tasks.size());
  const Task& telling = telling_task(job);
  return fmt::format("{}: {}", telling.name(), explain(logic, job, telling, now));
}

std::string why_never_empty(const Cluster& cluster, const Host& host, Time now) {
  if (!is_withheld(host)) return {};
  for (const TaskId id : host.tasks) {
    const JobSpec& job = *cluster.find_job(id.job)->record.spec;
    const Task& task = cluster.task(id);
    if (job.kind != JobKind::service || task.spec->time_limit || task.record.host != host.id()) continue;
    if (const std::string why = why_it_stays(cluster, task, now); !why.empty())
      return fmt::format("it cannot be emptied, since job {} ({}) is a service and stays: {}", number(id.job),
                         job.name, why);
  }
  return {};
}

std::string explain(const Coordinator& logic, const Host& host, Time now) {
  const HostRecord& record = host.record;
  if (!record.facts) {
    return now < record.join_expires
               ? "its agent has not joined with its token yet"
               : fmt::format("its token has expired; run `wattle host add {}` again", host.name());
  }
  std::string line = record.power.fault.empty() ? explain_power(logic, host, now) : record.power.fault;
  if (record.power.fault.empty() && record.power.state != PowerState::on && !host.switch_error.empty()) {
    line += "; " + host.switch_error;
  }
  if (host.over_cap) line += "; power.cap keeps new work from it";
  if (record.closure) {
    line = fmt::format("it is closed for {} more, or until `wattle host resume {}`: {}; {}",
                       rounded(record.closure->until - now), host.name(), record.closure->why, line);
  }
  if (record.drained) line = "it is drained, and " + line;
  if (!host.impostor.empty()) line += "; other hardware has used its key, and is ignored";
  return line;
}

int exit_code_of(const Job& job) {
  const TaskRecord& record = telling_task(job).record;
  if (record.state == TaskState::done) return 0;
  if (record.outcome && record.outcome->ending == Ending::not_started) return 125;
  return record.outcome && record.outcome->exit_code.value_or(0) != 0 ? *record.outcome->exit_code : 1;
}

}  // namespace wattle::coordinator
