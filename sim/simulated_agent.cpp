#include "sim/simulated_agent.hpp"

#include <algorithm>
#include <utility>

namespace wattle::sim {
namespace {

constexpr int killed_by_sigterm = 143;
constexpr Duration sample_period = 1s;

bool throttles_a_service(const Machine& machine) {
  return std::ranges::any_of(machine.processes(), [](const auto& entry) {
    return entry.second.program.demand && entry.second.is_throttled();
  });
}

}  // namespace

Result<SimulatedAgent> SimulatedAgent::boot(Machine& machine, Engine& engine, agent::AgentSetup setup,
                                            std::int32_t gpus_in_outside_use) {
  setup.facts.capacity = machine.capacity();
  setup.facts.curve = machine.curve();
  auto agent = agent::Agent::create(std::move(setup), {}, machine.now());
  if (!agent) return fail(agent.error());
  std::vector<agent::GpuSighting> gpus(machine.capacity().gpus);
  for (std::int32_t gpu = 0; gpu < std::ssize(gpus); ++gpu)
    gpus[gpu] = {std::to_string(gpu), gpu < gpus_in_outside_use};
  agent->on_gpus(gpus, machine.now());
  return SimulatedAgent(machine, engine, std::move(*agent));
}

std::vector<HostReport> SimulatedAgent::run_until(Time time) {
  for (Time next = next_event(); next <= time; next = next_event()) {
    const Time now = std::max(next, machine_->now());
    const bool machine_changes = machine_->next_change() <= now;
    machine_->run_until(now);
    react(machine_changes);
  }
  machine_->run_until(time);
  return std::exchange(reports_, {});
}

void SimulatedAgent::react(bool machine_changed) {
  const Time now = machine_->now();
  if (machine_changed) {
    changed_since_sample_ = true;
    for (const AttemptId attempt : machine_->exited()) end(attempt, {.exit_code = 0});
  }
  const bool watching = machine_->runs_services();
  if (next_sample_ <= now || (watching && machine_changed)) sample();
  for (bool sampled = false, going = true; going;) {
    if (!sampled && agent_.next_decision() <= now) {
      sample();
      sampled = true;
    }
    going = perform_all(agent_.take_steps(now));
  }
  perform_all(agent_.report_if_due(now));

  // The daemon samples every second. Only the sample after a change can tell the agent anything new.
  const bool changed = std::exchange(changed_since_sample_, false);
  if (changed && machine_->runs_services() && throttles_a_service(*machine_))
    next_sample_ = std::min(next_sample_, now + sample_period);
}

void SimulatedAgent::sample() {
  if (next_sample_ <= machine_->now()) next_sample_ = never;
  for (const auto& [attempt, process] : machine_->counters())
    agent_.on_usage(attempt, process.usage(), std::nullopt, machine_->now());
}

bool SimulatedAgent::perform_all(std::vector<agent::Effect> effects) {
  for (agent::Effect& effect : effects) std::visit([this](auto& one) { perform(one); }, effect);
  return !effects.empty();
}

void SimulatedAgent::end(AttemptId attempt, Outcome outcome) {
  const Process& process = *machine_->counters().find(attempt);
  agent_.on_usage(attempt, process.usage(), std::nullopt, machine_->now());
  engine_->on_end(agent_.find(attempt)->assignment, process, outcome.ending);
  machine_->remove(attempt);
  agent_.on_ended(attempt, std::move(outcome), machine_->now());
}

void SimulatedAgent::perform(const agent::Start& start) {
  engine_->start(*machine_, agent_.find(start.attempt)->assignment);
  agent_.on_started(start.attempt, machine_->now());
  changed_since_sample_ = true;
}

void SimulatedAgent::perform(const agent::Stop& stop) {
  if (machine_->counters().find(stop.attempt) == nullptr) return;
  end(stop.attempt,
      stop.hand_over ? Outcome{.ending = Ending::moved} : Outcome{.exit_code = killed_by_sigterm});
}

void SimulatedAgent::perform(const agent::Resize& resize) {
  machine_->set_limit(resize.attempt, resize.limit);
  changed_since_sample_ = true;
  ++resizes_;
}

}  // namespace wattle::sim
