// The health checks of running attempts.

#include "agent/logic/agent.hpp"

namespace wattle::agent {

Time Agent::check_health(Attempt& attempt, Time now) {
  if (attempt.health_due <= now) {
    attempt.health_due = never;
    effects_.emplace_back(CheckHealth{attempt.record.status.attempt});
  }
  return attempt.health_due;
}

void Agent::on_health(AttemptId attempt, Health health, Time now) {
  Attempt* found = lookup(attempt, AttemptPhase::running);
  if (found == nullptr) return;
  const HealthCheck& check = *found->record.assignment.spec->health;
  AttemptStatus& status = found->record.status;
  found->health_due = now + check.interval;
  restless_.insert(attempt);
  attempts_due_ = std::min(attempts_due_, found->health_due);

  const bool is_starting = status.health == Health::unknown && now < *status.started + check.start_period;
  if (health == Health::unknown || (health == Health::failing && is_starting)) return;
  if (status.health != health) report_due_ = at_once;
  status.health = health;
  found->failed_checks = health == Health::failing ? found->failed_checks + 1 : 0;
  if (found->failed_checks >= check.retries) stop(*found, Ending::unhealthy, now);
}

}  // namespace wattle::agent
