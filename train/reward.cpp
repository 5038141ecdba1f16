#include "train/reward.hpp"

#include <algorithm>
#include <numbers>

namespace wattle::train {
namespace {

/// Steep enough that the best end never needs more cores than the host has.
constexpr double overload_penalty = 10;
constexpr int search_steps = 40;
/// A cluster's work costs about this many times what it would on full hosts.
constexpr double usual_overhead = 1.2;

Watts worth_of_running(const sim::Process& process, const sim::Machine& machine) {
  const Resources& host = machine.capacity();
  return (machine.curve().at(1, 0) * (process.request / host.cores) +
          machine.curve().memory * (process.memory / host.memory)) *
         usual_overhead;
}

double energy_to_end_in(double seconds, const sim::Machine& machine,
                        std::span<const sim::Process* const> running) {
  double core_seconds = 0;
  double memory_seconds = 0;
  for (const sim::Process* process : running) {
    const double at_request = process->program.speed(core_count(process->request));
    const double speed = std::max(process->work_left / seconds, at_request);
    const double lasts = process->work_left / speed;
    core_seconds += process->program.cores_for(speed) * lasts;
    memory_seconds += process->memory / machine.capacity().memory * lasts;
  }
  const double load = core_seconds / seconds / core_count(machine.capacity().cores);
  const double joules = machine.curve().at(load, memory_seconds / seconds).value * seconds;
  return joules * (1 + overload_penalty * std::max(load - 1, 0.0));
}

/// Golden-section search.
template <class Function>
double least_value(Function function, double low, double high) {
  constexpr double ratio = std::numbers::phi - 1;
  double best = low + ratio * (high - low);
  double best_value = function(best);
  for (int i = 0; i < search_steps; ++i) {
    const double probe = high - best > best - low ? high - ratio * (high - best) : low + ratio * (best - low);
    const double value = function(probe);
    if (value < best_value) {
      (probe > best ? low : high) = best;
      best = probe;
      best_value = value;
    } else {
      (probe > best ? high : low) = probe;
    }
  }
  return best_value;
}

}  // namespace

Joules ideal_energy_to_finish(const sim::Episode& episode, const sim::Machine& machine,
                              std::span<const AttemptId> attempts) {
  std::vector<const sim::Process*> running;
  double soonest = 0;
  double latest = 0;
  for (const AttemptId attempt : attempts) {
    const sim::Process* found = machine.processes().find(attempt);
    if (found == nullptr) continue;
    const sim::Process& process = *found;
    const Cores host = machine.capacity().cores;
    const Cores most = std::min(episode.tasks[number(attempt)].spec.max_cores.value_or(host), host);
    soonest = std::max(soonest, process.work_left / process.program.speed(core_count(most)));
    latest = std::max(latest, process.work_left / process.program.speed(core_count(process.request)));
    running.push_back(&process);
  }
  if (latest <= 0) return {};
  return {least_value([&](double seconds) { return energy_to_end_in(seconds, machine, running); }, soonest,
                      latest)};
}

Joules worth_of_work_left(const sim::Machine& machine, std::span<const AttemptId> attempts) {
  Joules worth;
  for (const AttemptId attempt : attempts) {
    if (const sim::Process* process = machine.processes().find(attempt)) {
      const double seconds = process->work_left / process->program.speed(core_count(process->request));
      worth += Joules{worth_of_running(*process, machine).value * seconds};
    }
  }
  return worth;
}

Watts loss_without_scaling(const sim::Machine& machine) {
  double busy = 0;
  Bytes memory;
  Watts worth;
  for (const auto& [attempt, process] : machine.processes()) {
    busy += process.program.demand ? process.busy : core_count(process.request);
    memory += process.memory;
    if (!process.program.demand) worth += worth_of_running(process, machine);
  }
  const Resources& host = machine.capacity();
  return machine.curve().at(busy / core_count(host.cores), memory / host.memory) - worth;
}

double share_behind(const sim::Episode& episode, const sim::Machine& machine) {
  double behind = 0;
  for (const auto& [attempt, process] : machine.processes()) {
    if (process.program.demand) continue;
    const Time end = machine.now() + from_seconds(process.work_left / process.speed);
    if (end > episode.tasks[number(attempt)].deadline.value_or(never)) ++behind;
  }
  return behind / static_cast<double>(std::max<std::size_t>(machine.processes().size(), 1));
}

double published_reward(const sim::EpisodeResult& scaled, const sim::EpisodeResult& unscaled) {
  const double saving = 1 - scaled.energy / unscaled.energy;
  const double on_time = 1 - static_cast<double>(scaled.late) / scaled.finished;
  return saving > 0 ? on_time * saving : saving;
}

}  // namespace wattle::train
