// The life of attempts on one host. The rest of the class is in orders.cpp, gpus.cpp, health.cpp,
// labelled.cpp, moves.cpp and shutdown.cpp.

#include "agent/logic/agent.hpp"

#include <algorithm>
#include <utility>

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {
namespace {

// Longer than an engine takes to stop a container that ignores SIGTERM.
constexpr Duration engine_retry = 20s;
// A crash forgets at most this much of a running attempt's energy.
constexpr Duration consumption_save_period = 30s;
constexpr Duration first_check_after = 5s;

bool has_ended(const AttemptStatus& status) { return status.phase >= AttemptPhase::finishing; }

ContainerTerms terms_of(const Assignment& assignment, Cores host_cores, Time started) {
  const TaskSpec& spec = *assignment.spec;
  ContainerTerms terms{
      .request = spec.cores,
      .ceiling = std::max(spec.cores, std::min(spec.max_cores.value_or(host_cores), host_cores)),
      .memory = spec.memory,
      .deadline = assignment.deadline,
      .service = assignment.kind == JobKind::service,
      .started = started};
  if (const auto runtime = spec.runtime ? spec.runtime : assignment.precedent.runtime)
    terms.work = spec.cores * *runtime;
  terms.serial_share = assignment.precedent.serial_share;
  if (assignment.resumes) terms.work = assignment.resumes->work_left;
  return terms;
}

Time time_is_up(const AttemptRecord& record) {
  const auto& limit = record.assignment.spec->time_limit;
  if (!limit || !record.status.started) return never;
  const std::optional<Resumption>& resumes = record.assignment.resumes;
  return *record.status.started + *limit - (resumes ? resumes->ran : Duration::zero());
}

Outcome lost(std::string detail) { return {.ending = Ending::lost, .detail = std::move(detail)}; }

}  // namespace

Result<Agent> Agent::create(AgentSetup setup, std::vector<AttemptRecord> saved, Time now) {
  auto policy = setup.make_policy(setup.scaling);
  if (!policy) return fail(policy.error());
  Agent agent(std::move(setup), std::move(*policy), now);
  for (AttemptRecord& record : saved) {
    const AttemptId id = record.status.attempt;
    // It may have been cancelled or given to another host meanwhile, so it waits for fresh orders.
    record.assignment.may_start = false;
    if (record.status.phase == AttemptPhase::finishing) agent.effects_.emplace_back(CollectLogs{id});
    const bool recovering = !has_ended(record.status);
    agent.hold({.record = std::move(record), .saved_at = now, .recovering = recovering});
  }
  return agent;
}

Agent::Agent(AgentSetup setup, std::unique_ptr<ScalingPolicy> policy, Time now)
    : setup_(std::move(setup)),
      scaler_(setup_.facts.capacity, setup_.facts.curve, setup_.slot, std::move(policy), setup_.scaler_rules),
      policy_name_(setup_.scaling),
      report_due_(now) {}

void Agent::stop(Attempt& attempt, Ending cause, Time now) {
  AttemptRecord& record = attempt.record;
  attempt.stop_after_move |= record.stop_cause == Ending::moved && cause == Ending::stopped;
  if (has_ended(record.status) || record.stop_cause) return;
  record.stop_cause = cause;
  attempt.ask_again = now;
  save(attempt);
}

void Agent::on_saved(WriteId through) {
  saved_through_ = std::max(saved_through_, through);
  attempts_due_ = at_once;
}

void Agent::on_prepared(AttemptId attempt) {
  if (Attempt* found = lookup(attempt, AttemptPhase::preparing)) set_phase(*found, AttemptPhase::ready);
}

void Agent::on_started(AttemptId attempt, Time now) {
  if (Attempt* found = lookup(attempt, AttemptPhase::starting)) mark_running(*found, now, now);
}

void Agent::on_ended(AttemptId attempt, Outcome outcome, Time now) {
  Attempt* found = lookup(attempt);
  if (found != nullptr && !has_ended(found->record.status)) mark_ended(*found, std::move(outcome), now, now);
}

void Agent::on_sighting(AttemptId attempt, const ContainerSighting& sighting, Time now) {
  using State = ContainerSighting::State;
  Attempt* found = lookup(attempt);
  if (found == nullptr || has_ended(found->record.status)) return;
  if (std::exchange(found->recovering, false)) return recover(*found, sighting, now);
  // A container that is being handed over exits because of that.
  if (found->record.status.phase != AttemptPhase::running || found->record.stop_cause == Ending::moved)
    return;
  if (sighting.state == State::exited) {
    mark_ended(*found, sighting.outcome, sighting.ended.value_or(now), now);
  } else if (sighting.state == State::missing) {
    mark_ended(*found, lost("its container was removed while it ran"), now, now);
  }
}

void Agent::recover(Attempt& attempt, const ContainerSighting& sighting, Time now) {
  using State = ContainerSighting::State;
  AttemptRecord& record = attempt.record;
  if (!record.status.started) record.status.started = sighting.started;
  attempts_due_ = at_once;

  if (sighting.state == State::running || record.stop_cause == Ending::moved)
    return mark_running(attempt, record.status.started.value_or(now), now);
  if (sighting.state == State::exited && sighting.ended) {
    return mark_ended(attempt, sighting.outcome, *sighting.ended, now);
  }
  // After a power cut an engine may show a container that ran as new, or as having exited with 0.
  const bool same_kernel = record.kernel_boot == setup_.kernel_boot;
  // A restore makes its container only when it starts it.
  const bool untouched = sighting.state == State::created || restores(record.assignment);
  const bool never_ran = sighting.state != State::exited &&
                         (record.status.phase < AttemptPhase::starting ||
                          (record.status.phase == AttemptPhase::starting && untouched && same_kernel));
  if (!never_ran) {
    return mark_ended(
        attempt,
        lost(same_kernel ? "its container went while the agent was down" : "the host restarted while it ran"),
        now, now);
  }
  record.status.started.reset();
  set_phase(attempt, AttemptPhase::preparing);
  if (!record.stop_cause) effects_.emplace_back(Prepare{record.assignment});
}

void Agent::mark_running(Attempt& attempt, Time started, Time now) {
  AttemptRecord& record = attempt.record;
  record.status.started = started;
  record.status.limit = record.status.request;
  record.status.limit_reason.clear();
  attempt.start_sent = true;
  set_phase(attempt, AttemptPhase::running);
  if (const auto& health = record.assignment.spec->health)
    attempt.health_due = now + std::min(health->interval, first_check_after);
  scaler_.add(record.status.attempt, terms_of(record.assignment, setup_.facts.capacity.cores, started), now);
}

void Agent::mark_ended(Attempt& attempt, Outcome outcome, Time ended, Time now) {
  AttemptRecord& record = attempt.record;
  AttemptStatus& status = record.status;
  if (status.phase == AttemptPhase::running && attempt.start_sent) scaler_.remove(status.attempt, now);
  // One that exits before it could be handed over has simply ended.
  if (record.stop_cause && record.stop_cause != Ending::moved && outcome.ending == Ending::exited)
    outcome.ending = *record.stop_cause;

  // A container can be over before the engine has confirmed its start.
  const bool ran = status.started || (attempt.start_sent && outcome.ending != Ending::not_started);
  if (ran && !status.started) status.started = ended;
  status.ended = ended;
  status.outcome = std::move(outcome);
  release_gpus(status, now);
  attempt.recovering = false;
  set_phase(attempt, ran ? AttemptPhase::finishing : AttemptPhase::ended);
  if (ran) effects_.emplace_back(CollectLogs{status.attempt});
}

void Agent::on_logs_collected(AttemptId attempt) {
  if (Attempt* found = lookup(attempt, AttemptPhase::finishing)) set_phase(*found, AttemptPhase::ended);
}

void Agent::on_removed(AttemptId attempt) {
  const Attempt* found = lookup(attempt);
  if (found == nullptr || !found->forgotten) return;
  attempts_.erase(attempt);
  restless_.erase(attempt);
  save_later(attempt);
  // Nothing waits for this news, unless the host can now go off.
  if (attempts_.empty()) report_due_ = at_once;
}

void Agent::on_usage(AttemptId attempt, const Usage& usage, std::optional<Joules> energy, Time now) {
  if (is_labelled(attempt)) return scaler_.observe(attempt, usage, now);
  Attempt* found = lookup(attempt);
  if (found == nullptr || has_ended(found->record.status)) return;
  AttemptStatus& status = found->record.status;
  status.consumed.cpu = std::max(status.consumed.cpu, usage.cpu);
  if (energy) status.consumed.energy = energy;
  if (status.phase == AttemptPhase::running && !found->recovering) scaler_.observe(attempt, usage, now);
  if (now - found->saved_at >= consumption_save_period) {
    found->saved_at = now;
    save_later(attempt);
  }
}

void Agent::on_footprint(AttemptId attempt, const Footprint& footprint) {
  if (Attempt* found = lookup(attempt, AttemptPhase::running)) found->record.status.footprint = footprint;
}

void Agent::on_owner_limit(AttemptId attempt, Cores limit, Time now) {
  if (is_labelled(attempt)) return on_labelled_owner_limit(attempt, limit, now);
  Attempt* found = lookup(attempt);
  if (found == nullptr || found->recovering || found->record.status.phase != AttemptPhase::running) return;
  found->record.status.limit = limit;
  found->record.status.limit_reason = "owner";
  scaler_.owner_set_limit(attempt, limit, now);
}

std::vector<Effect> Agent::advance(Time now) {
  effects_ = take_steps(now);
  return report_if_due(now);
}

std::vector<Effect> Agent::take_steps(Time now) {
  drive_due(now);
  if (scaler_.next_decision() <= now) rescale(now);
  for (const Resize& resize : scaler_.take_service_resizes()) effects_.emplace_back(resize);

  if (!unsaved_.empty()) {
    Save write{.id = std::exchange(next_write_, after(next_write_))};
    for (const AttemptId id : std::exchange(unsaved_, {})) {
      if (const AttemptRecord* record = find(id)) {
        write.put.push_back(*record);
      } else {
        write.erase.push_back(id);
      }
    }
    effects_.emplace_back(std::move(write));
  }
  return std::exchange(effects_, {});
}

std::vector<Effect> Agent::report_if_due(Time now) {
  if (report_due_ <= now) effects_.emplace_back(SendReport{report(now)});
  if (std::exchange(shut_down_after_report_, false))
    effects_.emplace_back(ShutDown{.sleep = request_->sleep});
  return std::exchange(effects_, {});
}

void Agent::drive_due(Time now) {
  while (attempts_due_ <= now) {
    attempts_due_ = never;
    for (std::size_t place = 0; place < restless_.size();) {
      const AttemptId id = restless_.begin()[static_cast<std::ptrdiff_t>(place)];
      if (drive(*lookup(id), now)) {
        ++place;
      } else {
        restless_.erase(id);
      }
    }
  }
}

// Takes the next step that the attempt's state allows, and notes when it needs looking at again. False if
// only a change to it can give it more to do.
bool Agent::drive(Attempt& attempt, Time now) {
  AttemptRecord& record = attempt.record;
  const AttemptId id = record.status.attempt;
  const auto ask_until_done = [&](Effect effect) {
    if (attempt.ask_again <= now) {
      effects_.push_back(std::move(effect));
      attempt.ask_again = now + engine_retry;
    }
    attempts_due_ = std::min(attempts_due_, attempt.ask_again);
  };
  const bool saved = attempt.saved_by <= saved_through_;

  if (attempt.recovering) return true;
  if (has_ended(record.status)) {
    // The container holds the exit code until the record does.
    if (attempt.forgotten && saved) ask_until_done(Remove{id});
    return attempt.forgotten;
  }
  if (time_is_up(record) <= now) stop(attempt, Ending::timed_out, now);

  if (record.stop_cause && attempt.start_sent) {
    // After a crash, only the record tells a container that was handed over from one that was killed.
    const bool hand_over = record.stop_cause == Ending::moved;
    if (saved || !hand_over) ask_until_done(Stop{.attempt = id, .hand_over = hand_over});
  } else if (record.stop_cause) {
    mark_ended(attempt, {.ending = *record.stop_cause}, now, now);
  } else if (record.status.phase == AttemptPhase::ready && record.assignment.may_start) {
    record.kernel_boot = setup_.kernel_boot;
    set_phase(attempt, AttemptPhase::starting);
  } else if (record.status.phase == AttemptPhase::starting && saved && !attempt.start_sent) {
    // Only now, so that after a crash the record always says that it may have run.
    attempt.start_sent = true;
    effects_.emplace_back(Start{id});
  } else {
    const Time due = std::min(time_is_up(record), check_health(attempt, now));
    attempts_due_ = std::min(attempts_due_, due);
    return !saved || due != never;
  }
  return true;
}

void Agent::rescale(Time now) {
  for (const Resize& resize : scaler_.decide(now)) {
    effects_.emplace_back(resize);
    if (is_labelled(resize.attempt)) continue;
    AttemptStatus& status = lookup(resize.attempt)->record.status;
    // The coordinator may be keeping that room for it.
    if (resize.reason == rule::unused && resize.limit * 2 <= status.limit) report_due_ = at_once;
    status.limit = resize.limit;
    status.limit_reason = resize.reason;
    if (!holds_back()) ++status.consumed.resizes;
  }
}

Time Agent::next_wakeup() const {
  if (!effects_.empty() || scaler_.has_service_resizes()) return at_once;
  return std::min({attempts_due_, scaler_.next_decision(), report_due_});
}

void Agent::set_phase(Attempt& attempt, AttemptPhase phase) {
  attempt.record.status.phase = phase;
  save(attempt);
  report_due_ = at_once;
}

void Agent::save(Attempt& attempt) {
  if (setup_.keeps_records) attempt.saved_by = next_write_;
  save_later(attempt.record.status.attempt);
  restless_.insert(attempt.record.status.attempt);
  attempts_due_ = at_once;
}

void Agent::save_later(AttemptId attempt) {
  if (setup_.keeps_records) unsaved_.insert(attempt);
}

Agent::Attempt& Agent::hold(Attempt attempt) {
  const AttemptId id = attempt.record.status.attempt;
  restless_.insert(id);
  return *attempts_.set(id, std::make_unique<Attempt>(std::move(attempt)));
}

Agent::Attempt* Agent::lookup(AttemptId attempt) {
  const auto* found = attempts_.find(attempt);
  return found == nullptr ? nullptr : found->get();
}

Agent::Attempt* Agent::lookup(AttemptId attempt, AttemptPhase phase) {
  Attempt* found = lookup(attempt);
  return found != nullptr && found->record.status.phase == phase ? found : nullptr;
}

const AttemptRecord* Agent::find(AttemptId attempt) const {
  const auto* found = attempts_.find(attempt);
  return found == nullptr ? nullptr : &(*found)->record;
}

std::vector<AttemptId> Agent::watched() const {
  std::vector<AttemptId> ids;
  for (const auto& [id, attempt] : attempts_) {
    if (attempt->recovering || attempt->record.status.phase == AttemptPhase::running) ids.push_back(id);
  }
  return ids;
}

}  // namespace wattle::agent
