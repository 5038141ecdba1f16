// What the agent hears from its coordinator, and what it tells it.

#include <tuple>
#include <utility>

#include "agent/logic/agent.hpp"

namespace wattle::agent {
namespace {

void prefetch(const AttemptStatus& status) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < sizeof status; offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(&status) + offset);
}

// The driver's own, empty orders. The next coordinator may count from lower down, and until it has spoken
// it is for the driver to say whether hands stay off.
bool ends_membership(const HostOrders& orders) {
  return orders.stamp.epoch == 0 && orders.stamp.generation == 0;
}

}  // namespace

template <class Fact>
void Agent::learn(Fact& known, const Fact& fact) {
  if (fact == known) return;
  known = fact;
  report_due_ = at_once;
}

void Agent::on_orders(const HostOrders& orders, Time now) {
  const Stamp& stamp = orders.stamp;
  if (stamp.boot != setup_.boot) return;
  if (ends_membership(orders)) {
    last_request_ = 0;
    report_due_ = now;
  } else if (std::tie(stamp.epoch, stamp.generation) <=
             std::tie(last_orders_.epoch, last_orders_.generation)) {
    return;
  }
  last_orders_ = stamp;
  adopt_settings(orders, now);

  const std::set<AttemptId> stopped(orders.stop.begin(), orders.stop.end());
  // Work that comes with a request to shut down counts against it; after the host has agreed, it is too late.
  if (!request_ || !orders.shutdown) {
    for (const Assignment& assignment : orders.run)
      admit(assignment, stopped.contains(assignment.attempt), now);
  }
  consider_shutdown(orders.shutdown, now);
  consider_rehearsal(orders.rehearsal);

  for (const AttemptId id : stopped) {
    if (Attempt* attempt = lookup(id)) stop(*attempt, Ending::stopped, now);
  }
  follow_moves(orders, now);
  for (const WakeOnLanSwitch& target : orders.wake) effects_.emplace_back(Relay{target});
  for (const AttemptId id : orders.forget) {
    Attempt* attempt = lookup(id, AttemptPhase::ended);
    if (attempt == nullptr || std::exchange(attempt->forgotten, true)) continue;
    attempt->ask_again = now;
    restless_.insert(id);
  }
  for (const AttemptId id : orders.follow_logs) {
    Attempt* attempt = lookup(id, AttemptPhase::running);
    if (attempt == nullptr || attempt->recovering || std::exchange(attempt->followed, true)) continue;
    effects_.emplace_back(FollowLogs{id});
  }
  if (!restless_.empty()) attempts_due_ = at_once;
}

void Agent::adopt_settings(const HostOrders& orders, Time now) {
  if (std::exchange(setup_.slot, orders.slot) != orders.slot) scaler_.set_slot(orders.slot);
  if (std::exchange(setup_.heartbeat, orders.heartbeat) != orders.heartbeat) report_due_ = now;

  if (std::exchange(hands_off_, orders.hands_off) != orders.hands_off && !ends_membership(orders)) {
    effects_.emplace_back(HandsOff{hands_off_});
    report_due_ = now;
  }

  if (ordered_policy_ == orders.scaling) return;
  ordered_policy_ = orders.scaling;
  choose_policy();
}

void Agent::on_reloaded(const HostFacts& facts, std::string scaling, ScalingFactory make_policy) {
  learn(setup_.facts.labels, facts.labels);
  learn(setup_.facts.allowed, facts.allowed);
  learn(setup_.facts.can_shut_down, facts.can_shut_down);
  learn(setup_.facts.can_sleep, facts.can_sleep);
  setup_.scaling = std::move(scaling);
  setup_.make_policy = std::move(make_policy);
  // The same name may now stand for other weights.
  policy_name_.clear();
  choose_policy();
}

void Agent::choose_policy() {
  const std::string& wanted = ordered_policy_.empty() ? setup_.scaling : ordered_policy_;
  if (wanted == policy_name_) return;
  // A newer coordinator may name a policy that this agent lacks. Each limit's reason shows which one ruled.
  if (auto policy = setup_.make_policy(wanted)) scaler_.set_policy(std::move(*policy));
  policy_name_ = wanted;
}

void Agent::admit(const Assignment& assignment, bool also_stopped, Time now) {
  if (Attempt* known = lookup(assignment.attempt)) {
    known->record.assignment.may_start = assignment.may_start;
    restless_.insert(assignment.attempt);
    return;
  }
  const AttemptStatus status{.attempt = assignment.attempt,
                             .task = assignment.task,
                             .submitted = assignment.submitted,
                             .request = assignment.spec->cores,
                             .memory = assignment.spec->memory,
                             .limit = assignment.spec->cores,
                             .gpus = free_gpus(assignment.spec->gpus)};
  Attempt& attempt = hold({.record = {.assignment = assignment, .status = status}, .saved_at = now});
  attempt.record.assignment.gpus = status.gpus;
  set_phase(attempt, AttemptPhase::preparing);
  if (std::ssize(status.gpus) < assignment.spec->gpus) {
    mark_ended(attempt,
               {.ending = Ending::not_started,
                .detail = "its host's GPUs are in use",
                .obstacle = Obstacle::gpus_taken},
               now, now);
  } else if (!also_stopped) {
    effects_.emplace_back(Prepare{attempt.record.assignment});
  }
}

void Agent::on_advising(bool advises) { learn(setup_.advises, advises); }
void Agent::on_readiness(const std::string& not_ready) { learn(not_ready_, not_ready); }
void Agent::on_relayed(const std::string& trouble) { learn(relay_trouble_, trouble); }
void Agent::on_segments(const std::vector<Segment>& segments) { learn(setup_.facts.segments, segments); }
void Agent::on_images(const std::vector<ImageKey>& images) { learn(setup_.facts.images, images); }
void Agent::on_checkpoint_facts(const std::optional<CheckpointFacts>& facts) {
  learn(setup_.facts.checkpoints, facts);
}

HostReport Agent::report(Time now) {
  report_due_ = setup_.heartbeat == Duration::zero() ? never : now + setup_.heartbeat;
  HostReport report{
      .stamp = {.epoch = last_orders_.epoch, .boot = setup_.boot, .generation = ++reports_sent_},
      .sent = now,
      .facts = setup_.facts,
      .not_ready = not_ready_,
      .energy = energy_,
      .shutdown = answer_,
      .rehearsal = rehearsal_answer_,
      .flows = flows_,
      .relay_trouble = relay_trouble_,
      .gpus_in_outside_use = gpus_in_outside_use()};
  for (const auto& [attempt, answer] : move_answers_) {
    if (answer) report.moves.push_back({attempt, *answer});
  }
  report.facts.capacity.cores = cores_for_tasks();
  report.attempts.reserve(attempts_.size());
  // A simulated host's attempts have left the cache by its next report; asking for all at once overlaps the
  // waits.
  for (const auto& entry : attempts_) prefetch(entry.second->record.status);
  for (const auto& entry : attempts_) report.attempts.push_back(entry.second->record.status);
  if (!holds_back()) return report;
  for (AttemptStatus& status : report.attempts) {
    if (status.limit_reason == "owner") continue;
    status.limit = status.request;
    status.limit_reason.clear();
  }
  return report;
}

}  // namespace wattle::agent
