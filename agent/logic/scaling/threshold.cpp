#include "agent/logic/scaling/threshold.hpp"

#include <algorithm>

#include "agent/logic/scaling/water_fill.hpp"

namespace wattle::agent {
namespace {

/// The level from which the publication calls a host overloaded.
constexpr double fixed_threshold = 0.8;

constexpr double least_learning_rate = 0.1;
/// A level has little bearing on the next state, and a short horizon is learned within a host's few hours on.
constexpr double discount = 0.2;
constexpr double least_exploration = 0.02;
/// Bounds the cost of a slot in which next to nothing ran.
constexpr double least_use = 0.05;

Proposal share_evenly(const HostView& host, double utilisation) {
  Proposal cores(host.containers.size());
  std::vector<Claim> claims;
  claims.reserve(cores.size());
  double spare = utilisation * core_count(host.capacity.cores);
  for (std::size_t i = 0; i < cores.size(); ++i) {
    const ContainerView& container = host.containers[i];
    spare -= core_count(container.request);
    if (!container.service) claims.push_back({i, 1, 0, core_count(container.usable - container.request)});
  }
  if (spare > 0) fill_in_proportion(spare, claims, cores);
  for (std::size_t i = 0; i < cores.size(); ++i) cores[i] += core_count(host.containers[i].request);
  return cores;
}

std::size_t state_of(const HostView& host) {
  const double requested = 1 - host.spare() / host.capacity.cores;
  return std::min(static_cast<std::size_t>(requested * ThresholdTable::states), ThresholdTable::states - 1);
}

/// Minus the energy that a core-second has just cost, against its cost on a full host.
double reward_of(const HostView& host) {
  Resources used;
  for (const ContainerView& container : host.containers) used += {container.used, container.memory};
  const double cpu = std::clamp(used.cores / host.capacity.cores, least_use, 1.0);
  const double memory = host.capacity.memory > Bytes{} ? used.memory / host.capacity.memory : 0;
  const Watts full = host.curve.at(1, memory);
  return -(full > Watts{} ? host.curve.at(cpu, memory) / full : 1) / cpu;
}

}  // namespace

Proposal Threshold::propose(const HostView& host) { return share_evenly(host, fixed_threshold); }

ThresholdTable::Step ThresholdTable::choose(std::size_t state) {
  Row& row = rows_.at(state);
  if (random_.chance(std::max(1.0 / ++row.visits, least_exploration)))
    return {state, random_.below(levels.size())};
  return {state, static_cast<std::size_t>(std::ranges::max_element(row.values) - row.values.begin())};
}

void ThresholdTable::learn(Step step, double reward, std::size_t next_state) {
  const double target = reward + discount * std::ranges::max(rows_.at(next_state).values);
  Row& row = rows_.at(step.state);
  double& value = row.values.at(step.level);
  value += std::max(1.0 / ++row.tries.at(step.level), least_learning_rate) * (target - value);
}

Proposal QThreshold::propose(const HostView& host) {
  const Duration lasted = host.now - step_began_;
  if (!step_ || lasted >= host.slot || lasted < Duration::zero()) {
    const std::size_t state = state_of(host);
    // After a longer gap the host has been empty, and what runs now says nothing of that step.
    if (step_ && lasted >= host.slot && lasted <= 2 * host.slot)
      table_->learn(*step_, reward_of(host), state);
    step_ = table_->choose(state);
    step_began_ = host.now;
  }
  return share_evenly(host, ThresholdTable::levels.at(step_->level));
}

}  // namespace wattle::agent
