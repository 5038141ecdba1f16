#include "sim/simulated_agent.hpp"

#include <utility>

namespace wattle::sim {
namespace {

constexpr int killed_by_sigterm = 143;

}  // namespace

Result<SimulatedAgent> SimulatedAgent::boot(Machine& machine, agent::AgentSetup setup, ProgramOf program_of) {
  setup.facts.capacity = machine.capacity();
  setup.facts.curve = machine.curve();
  auto agent = agent::Agent::create(std::move(setup), {}, machine.now());
  if (!agent) return fail(agent.error());
  return SimulatedAgent(machine, std::move(*agent), std::move(program_of));
}

std::vector<HostReport> SimulatedAgent::run_until(Time time) {
  for (Time next = next_event(); next <= time; next = next_event()) {
    machine_->run_until(std::max(next, machine_->now()));
    react();
  }
  machine_->run_until(time);
  return std::exchange(reports_, {});
}

void SimulatedAgent::react() {
  const Time now = machine_->now();
  std::vector<AttemptId> exited;
  for (const auto& [attempt, process] : machine_->processes())
    if (process.work_left <= 0) exited.push_back(attempt);
  for (const AttemptId attempt : exited) end(attempt, 0);

  if (agent_.next_decision() <= now) {
    for (const auto& [attempt, process] : machine_->processes())
      agent_.on_usage(attempt, process.usage(), std::nullopt, now);
  }
  for (agent::Effect& effect : agent_.advance(now)) std::visit([this](auto& one) { perform(one); }, effect);
}

void SimulatedAgent::end(AttemptId attempt, int exit_code) {
  agent_.on_usage(attempt, machine_->processes().at(attempt).usage(), std::nullopt, machine_->now());
  machine_->remove(attempt);
  agent_.on_ended(attempt, {.exit_code = exit_code}, machine_->now());
}

void SimulatedAgent::perform(const agent::Start& start) {
  const Assignment& assignment = agent_.find(start.attempt)->assignment;
  machine_->start(start.attempt, program_of_(assignment), assignment.spec->cores, assignment.spec->memory);
  agent_.on_started(start.attempt, machine_->now());
}

void SimulatedAgent::perform(const agent::Stop& stop) {
  if (machine_->processes().contains(stop.attempt)) end(stop.attempt, killed_by_sigterm);
}

}  // namespace wattle::sim
