#include "coordinator/logic/reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "coordinator/logic/flows.hpp"
#include "coordinator/logic/migration/handover.hpp"
#include "coordinator/logic/tasks.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// The counters run per boot, so the next report makes good whatever a crash forgot.
constexpr Duration energy_save_period = 1min;
constexpr Duration longest_in_transit = 5min;
// Far past any clock, and far from overflowing.
constexpr std::uint64_t highest_epoch = std::uint64_t{1} << 62;

// The host has heard from a coordinator that this store does not remember, and whose clock was ahead. It
// would ignore this one until then. A deposed leader gains nothing by it, since it can store nothing.
void outrank(Cluster& cluster, const Host& host, std::uint64_t epoch, Time now) {
  if (epoch <= cluster.counters.epoch || epoch >= highest_epoch) return;
  cluster.counters.epoch = epoch + 1;
  cluster.log(host, now, "coordinator.epoch_raised",
              "has heard from a later coordinator than the store knows of");
}

// Generations are not stored, so a report from before this coordinator may be older than what the store
// knows.
bool may_be_outdated(const Cluster& cluster, const HostReport& report) {
  return report.stamp.epoch != cluster.counters.epoch;
}

void note_draw(Cluster& cluster, Host& host, const HostReport& report) {
  const std::optional<HostEnergy>& before = host.record.energy;
  if (!before || !report.energy || before->source != report.energy->source ||
      host.record.boot != report.stamp.boot)
    return host.draw.reset();
  const Duration span = report.energy->metered - before->metered;
  // An agent samples each second, so its meter has failed.
  if (span <= Duration::zero() && report.sent - (host.heard + host.clock_ahead) >= 2s) host.draw.reset();
  if (span < 250ms) return;
  host.draw = (report.energy->total() - before->total()) / span;
  if (span >= 900ms) host.highest_draw = std::max(host.highest_draw, *host.draw);
  if (cluster.settings.power_cap) cluster.power_changed.insert(host.id());
}

// From an enrolment until the first report that comes with the new key.
bool has_new_key(const HostRecord& record) { return record.join_used && !record.join_key.empty(); }

void apply_facts(Cluster& cluster, Host& host, const HostReport& report, Time now) {
  HostRecord& record = host.record;
  if (!record.facts) {
    cluster.log(host, now, "host.joined",
                fmt::format("joined with {} cores and {}", to_text(report.facts.capacity.cores),
                            rounded(report.facts.capacity.memory)));
    record.power.since = host.idle_since = now;
  } else if (has_new_key(record)) {
    cluster.log(host, now, "host.rejoined", "joined again, with a new key");
  }
  if (std::exchange(host.silence_noted, false)) cluster.log(host, now, "host.heard", "reports again");
  // An agent that has only just started is never ready yet, which is no news.
  if (report.not_ready != host.not_ready && !report.not_ready.empty() && record.boot == report.stamp.boot) {
    cluster.log(host, now, "host.not_ready", fmt::format("takes no work: {}", report.not_ready));
  }
  // A refit frees no room and changes no orders, so it waits to be saved with the energy.
  if (record.facts) record.facts->fitted = report.facts.fitted;
  cluster.has_seen_fits |= report.facts.fitted.has_value();
  const bool token_spent = has_new_key(record);
  if (!host.reporting || token_spent || record.boot != report.stamp.boot || record.facts != report.facts ||
      host.not_ready != report.not_ready) {
    if (token_spent) record.join_key.clear();
    if (record.boot != report.stamp.boot) {
      record.energy_before = record.energy_in_all();
      record.energy.reset();
    }
    record.boot = report.stamp.boot;
    cluster.set_facts(host, report.facts);
    host.not_ready = report.not_ready;
    host.reporting = true;
    cluster.changed(host);
  }
  host.relay_trouble = report.relay_trouble;
  const bool goes_back = report.energy && record.energy && report.energy->metered < record.energy->metered;
  if (report.energy && !(goes_back && may_be_outdated(cluster, report))) record.energy = report.energy;
  if (report.energy && now - host.saved_at >= energy_save_period) {
    host.saved_at = now;
    cluster.changed_energy(host);
  }
}

void release_group_if_ready(Cluster& cluster, const Task& task) {
  const Job& job = cluster.job(task.record.id.job);
  if (!job.may_start(task.group)) return;
  for (const std::uint32_t member : job.groups[task.group]) {
    if (const auto& where = job.tasks[member].claimed_on) cluster.orders_changed.insert(*where);
  }
}

// A real cluster always records, so that the signatures are there when the operator turns to them.
void note_signature(Cluster& cluster, const Task& task, const AttemptStatus& status, Time on_its_host) {
  if (status.started && (cluster.keeps_records || cluster.settings.placement.starts_with("gnn")))
    cluster.signatures.note(task, status, status.ended.value_or(on_its_host) - *status.started);
}

void note_progress(Cluster& cluster, Host& host, Task& task, const AttemptStatus& status, Time now) {
  TaskRecord& record = task.record;
  // An agent that restarts goes on from what it last saved.
  const std::optional<Joules> energy = std::max(record.consumed.energy, status.consumed.energy);
  const std::optional<Joules> gpu_energy = std::max(record.consumed.gpu_energy, status.consumed.gpu_energy);
  record.consumed = status.consumed;
  record.consumed.energy = energy;
  record.consumed.gpu_energy = gpu_energy;
  if (const auto& meter = host.record.energy) {
    if (meter->source != record.energy_source) record.consumed_before.energy.reset();
    record.energy_source = meter->source;
    record.energy_scope = meter->scope;
  }
  task.limit = status.limit;
  task.limit_reason = status.limit_reason;
  task.gpus = status.gpus;
  if (std::exchange(task.health, status.health) != status.health && status.health == Health::failing)
    cluster.log(task, now, "task.unhealthy", "fails its health check");

  const bool was_preparing = std::exchange(task.phase, status.phase) == AttemptPhase::preparing;
  if (was_preparing && status.phase != AttemptPhase::preparing) {
    if (!task.peers.empty()) release_group_if_ready(cluster, task);
    if (task.assigned_at && !record.moves.present)
      cluster.images.note_prepared(*task.spec, now - *task.assigned_at);
  }
  if (record.state == TaskState::assigned && status.started) {
    record.state = TaskState::running;
    record.started = *status.started - host.clock_ahead;
    if (!task.is_to_stop() && task.logs_wanted_until <= now) host.on_orders.erase(record.id);
    cluster.load_changed = true;
    cluster.changed(task);
    cluster.log(task, now, "task.started", "started");
    if (task.assigned_at) cluster.images.note_started(*task.spec, host.id());
    Handover(cluster, task, now).on_attempt_started();
  }
  note_signature(cluster, task, status, now + host.clock_ahead);
  if (status.phase == AttemptPhase::ended) {
    if (status.outcome && status.outcome->ending == Ending::moved &&
        Handover(cluster, task, now).is_in_doubt())
      return;
    const Time ended = status.ended ? *status.ended - host.clock_ahead : now;
    end_attempt(cluster, task, status.outcome.value_or(Outcome{.ending = Ending::lost}), ended, now);
  }
}

// Null if its job is not live. A restored store may have given that number to another.
const Task* task_of(const Cluster& cluster, const AttemptStatus& status) {
  const Job* job = cluster.find_job(status.task.job);
  if (job == nullptr || job->record.submitted != status.submitted || status.task.index >= job->tasks.size())
    return nullptr;
  return &job->tasks[status.task.index];
}

// The queued task that a host turns out to run already, or null.
Task* adopt_if_known(Cluster& cluster, const Host& host, const AttemptStatus& status, Time now) {
  // Only an attempt that an earlier coordinator handed out can be missing from a restored store.
  if (number(status.attempt) >= cluster.counters.epoch || task_of(cluster, status) == nullptr) return nullptr;
  Task& task = cluster.task(status.task);
  // The successor of an attempt that was handed over counts once it has been allowed to start.
  const bool succeeds = task.move_in_doubt_until != never && is_on_host(task.record.state) &&
                        (status.started || status.phase == AttemptPhase::starting);
  if ((task.record.state != TaskState::queued && !succeeds) || task.record.attempt >= status.attempt)
    return nullptr;
  adopt_attempt(cluster, task, host.id(), status.attempt, now);
  return &task;
}

// Of an attempt that is not live. `Host::superseded` does not outlive a coordinator, but the task's record
// shows that it has been given up on: the task waits to run again, or has a later attempt.
bool was_given_up_on(const Cluster& cluster, const AttemptStatus& status) {
  const Task* task = task_of(cluster, status);
  if (task == nullptr || task->record.moves.present) return false;
  return task->record.attempt > status.attempt ||
         (task->record.attempt == status.attempt && task->record.state == TaskState::queued);
}

// Returns whether the store knows the attempt.
bool apply_attempt(Cluster& cluster, Host& host, const AttemptStatus& status, Time now) {
  LiveAttempt* live = host.attempts.find(status.attempt);
  if (live != nullptr && status.phase == AttemptPhase::running) {
    const std::pair progress(status.limit, status.consumed);
    if (std::exchange(live->progress, progress) == progress &&
        (status.health == Health::unknown || live->task->health == status.health))
      return true;
  }
  Task* task = live != nullptr ? live->task : adopt_if_known(cluster, host, status, now);
  if (task != nullptr) note_progress(cluster, host, *task, status, now);
  return task != nullptr;
}

void end_unreported(Cluster& cluster, const Host& host, const HostReport& report, Time now) {
  std::set<AttemptId> reported;
  for (const AttemptStatus& status : report.attempts) reported.insert(status.attempt);
  for (const TaskId id : std::vector(host.tasks.begin(), host.tasks.end())) {
    Task& task = cluster.task(id);
    if (task.record.state != TaskState::running || reported.contains(*task.record.attempt)) continue;
    end_attempt(cluster, task, {.ending = Ending::lost, .detail = "its host no longer knows of it"}, now,
                now);
  }
}

void apply_attempts(Cluster& cluster, Host& host, const HostReport& report, Time now) {
  std::size_t strays = 0;
  Resources stray_load{.gpus = report.gpus_in_outside_use};
  // Counts each of its tasks once, however often a report names it.
  std::size_t accounted_for = 0;
  AttemptId highest{};
  host.to_forget.clear();
  host.strays_to_stop.clear();

  for (const AttemptStatus& status : report.attempts) {
    const bool known = apply_attempt(cluster, host, status, now);
    if (status.phase == AttemptPhase::ended) {
      if (!is_kept_for_move(cluster, status)) host.to_forget.push_back(status.attempt);
      host.superseded.erase(status.attempt);
    } else if (!known) {
      ++strays;
      stray_load += {.cores = status.request,
                     .memory = status.memory,
                     .gpus = static_cast<std::int32_t>(status.gpus.size())};
      if (was_given_up_on(cluster, status)) host.superseded.insert(status.attempt);
      // One that is `ready` waits for a go-ahead that no one will give, and has run nothing.
      if (status.phase == AttemptPhase::ready || host.superseded.contains(status.attempt)) {
        host.strays_to_stop.push_back(status.attempt);
      }
    } else if (status.attempt > highest) {
      highest = status.attempt;
      ++accounted_for;
    }
  }
  if (strays > host.strays && strays > host.superseded.size()) {
    cluster.log(host, now, "host.strays",
                fmt::format("runs {} task(s) that this store does not know", strays));
  }
  if (host.strays > 0 && strays == 0) host.idle_since = now;
  if (std::exchange(host.stray_load, stray_load) != stray_load) cluster.room_changed.insert(host.id());
  host.strays = strays;
  if (std::exchange(host.attempts_reported, report.attempts.size()) > 0 && report.attempts.empty())
    cluster.power_changed.insert(host.id());
  if (accounted_for < host.attempts.size() && !may_be_outdated(cluster, report))
    end_unreported(cluster, host, report, now);
}

}  // namespace

bool accept_report(Cluster& cluster, Host& host, const HostReport& report, Time now) {
  if (host.record.removed) return false;
  if (report.facts.hardware_id != host.record.hardware_id) {
    if (std::exchange(host.impostor, report.facts.hardware_id).empty()) {
      cluster.log(
          host, now, "host.clone",
          fmt::format("other hardware ({}) uses this host's key, and is ignored; give a clone a token of its "
                      "own, or after a change of hardware run `wattle host add {} --rejoin`",
                      report.facts.hardware_id, host.name()));
    }
    return false;
  }
  const bool newer =
      std::tie(report.stamp.boot, report.stamp.generation) > std::tie(host.record.boot, host.generation);
  // An agent that lost its state, and whose clock was set back, counts its boots from lower down. So does a
  // late report of one that has ended, and that would count its energy again and disown its successor's
  // tasks.
  const PowerRecord& power = host.record.power;
  const bool long_silent = (host.silence_noted || power.state != PowerState::on) &&
                           now - std::max(host.heard, power.since) >= longest_in_transit;
  return newer || ((long_silent || has_new_key(host.record)) && report.stamp.boot != host.record.boot);
}

void apply_report(Cluster& cluster, Host& host, const HostReport& report, Time now) {
  note_draw(cluster, host, report);
  outrank(cluster, host, report.stamp.epoch, now);
  host.heard = now;
  host.clock_ahead = report.sent - now;
  host.generation = report.stamp.generation;
  apply_facts(cluster, host, report, now);
  apply_attempts(cluster, host, report, now);
  for (const MoveAnswer& answer : report.moves) {
    const auto is_meant = [&](TaskId id) {
      return cluster.task(id).record.moves.present->from == answer.attempt;
    };
    const auto meant = std::find_if(host.moves.begin(), host.moves.end(), is_meant);
    if (meant != host.moves.end()) Handover(cluster, cluster.task(*meant), now).on_answer(host.id(), answer);
  }
  if (!report.flows.empty() || !cluster.traffic.empty()) apply_flows(cluster, host, report.flows, now);
  cluster.orders_changed.insert(host.id());
}

Time watch_silence(Cluster& cluster, Host& host, Time now) {
  const Settings& settings = cluster.settings;
  if (settings.heartbeat == Duration::zero() || !host.record.facts ||
      host.record.power.state != PowerState::on) {
    return never;
  }
  if (const Time silent = host.heard + settings.silence(); now < silent) return silent;
  if (!std::exchange(host.silence_noted, true)) {
    host.reporting = false;
    host.draw.reset();
    cluster.changed(host);
    cluster.log(host, now, "host.silent",
                "has stopped reporting; what it does is unknown, and it gets no work");
  }
  if (const Time lost = host.heard + settings.lost_after; now < lost) return lost;
  for (const TaskId id : std::vector(host.tasks.begin(), host.tasks.end())) {
    Task& task = cluster.task(id);
    if (!is_on_host(task.record.state) || !may_run_again(cluster.job(id.job), task)) continue;
    host.superseded.insert(*task.record.attempt);
    end_attempt(cluster, task, {.ending = Ending::lost, .detail = "its host is silent"}, now, now);
  }
  return never;
}

}  // namespace wattle::coordinator
