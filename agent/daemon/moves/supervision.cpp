// The supervisor's part in moves.

#include "agent/daemon/supervisor.hpp"
#include "agent/host/engine/checkpoint_support.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {

namespace log = platform::log;

// Each time that the engine comes back, since it may be another.
void Supervisor::ask_about_checkpoints() {
  surveyor_.run(
      [this] {
        return checkpoint_facts(parts_.engine, parts_.config.migration, host_.facts.address,
                                host_.roots.procfs);
      },
      [this](const Result<CheckpointFacts>& facts) {
        if (facts)
          log::info("tasks can move with checkpoints ({})", facts->platform);
        else
          log::info("tasks can move only by restarting: {}", describe(facts.error()));
        parts_.agent.on_checkpoint_facts(facts ? std::optional(*facts) : std::nullopt);
        knows_of_checkpoints_ = true;
        for (const AttemptId attempt : std::exchange(hand_overs_, {}))
          stop({.attempt = attempt, .hand_over = true});
      });
}

void Supervisor::stop(Stop stop) {
  const AttemptRecord* record = parts_.agent.find(stop.attempt);
  if (!stop.hand_over || record == nullptr) return runner_.stop(stop.attempt);
  // After a restart, the report that says `moved` must also say where the checkpoint can be fetched.
  if (knows_of_checkpoints_)
    runner_.hand_over(record->assignment, description_of(stop.attempt).value_or(Description{}).memory);
  else
    hand_overs_.insert(stop.attempt);
}

std::optional<Description> Supervisor::description_of(AttemptId attempt) const {
  const auto tracked = tracked_.find(attempt);
  if (tracked == tracked_.end()) return std::nullopt;
  const SampledContainer* found = sampled(attempt);
  const auto memory = found == nullptr ? std::nullopt : memory_in_use(sampler_.mounts(), found->group.memory);
  return Description{tracked->second.image_id, parts_.config.engine.network, memory.value_or(Bytes{})};
}

void Supervisor::on_handed_over(AttemptId attempt, const HandOver& result) {
  if (result.refusal.empty())
    return parts_.agent.on_ended(attempt, book_usage(attempt, result.container).outcome, platform::now());
  log::warning("{} stays here: {}", container_name(attempt), result.refusal);
  parts_.agent.on_hand_over_failed(attempt, result.refusal);
  runner_.look(attempt);
}

}  // namespace wattle::agent
