#include "agent/logic/scaling/qmix.hpp"

#include <algorithm>
#include <cmath>

#include "agent/logic/scaling/qmix_observation.hpp"

namespace wattle::agent {
namespace {

using models::AgentNetwork;
using models::QmixDesign;

/// Multiples of the request. The last stands for all that the container can use.
constexpr std::array<double, AgentNetwork::actions> levels{1, 1.5, 2, 3, 5, 10, 1e9};
/// Shares of the host, added to the present limit.
constexpr std::array<double, AgentNetwork::actions> steps{-0.25, -0.05, -0.01, 0, 0.01, 0.05, 0.25};

double claim(int action, QmixDesign::Actions kind, const ContainerView& own, const HostView& host) {
  const double cores = kind == QmixDesign::Actions::levels
                           ? core_count(own.request) * levels.at(action)
                           : core_count(own.limit) + core_count(host.capacity.cores) * steps.at(action);
  return std::clamp(cores, core_count(own.request),
                    core_count(std::min(own.usable, own.request + host.spare())));
}

/// If the claims exceed the spare cores, each gets the same share of what it asked above its request.
void settle(Proposal& claims, const HostView& host) {
  double extra = 0;
  for (std::size_t i = 0; i < claims.size(); ++i) extra += claims[i] - core_count(host.containers[i].request);
  const double spare = core_count(host.spare());
  if (extra <= spare) return;
  for (std::size_t i = 0; i < claims.size(); ++i)
    claims[i] = std::lerp(core_count(host.containers[i].request), claims[i], spare / extra);
}

/// The host as the agents see it: without its services, and without the cores that those hold.
HostView batch_part(HostView host) {
  for (const ContainerView& container : host.containers)
    if (container.service) host.capacity.cores -= container.limit;
  std::erase_if(host.containers, [](const ContainerView& container) { return container.service; });
  for (const ContainerView& container : host.containers)
    host.capacity.cores = std::max(host.capacity.cores, container.request);
  return host;
}

}  // namespace

Proposal Qmix::propose(const HostView& host) {
  const HostView agents = batch_part(host);
  const std::vector<int> actions = choose(agents);
  if (actions.size() != agents.containers.size()) return {};

  Proposal claims;
  for (std::size_t i = 0; i < actions.size(); ++i)
    claims.push_back(claim(actions[i], weights_->design().actions, agents.containers[i], agents));
  settle(claims, agents);

  Proposal cores;
  auto next_claim = claims.begin();
  for (const ContainerView& container : host.containers)
    cores.push_back(container.service ? core_count(container.request) : *next_claim++);
  return cores;
}

std::vector<int> Qmix::choose(const HostView& agents) {
  std::vector<float> states;
  std::vector<int> actions;
  for (const ContainerView& container : agents.containers) {
    const Memory& memory = memories_[container.attempt];
    states.insert(states.end(), memory.state.begin(), memory.state.end());
    actions.push_back(memory.last_action);
  }
  // Containers that have gone are forgotten here, and so is a memory that has gone bad.
  memories_.clear();
  if (actions.empty()) return {};

  const std::vector<float> observations = qmix_observations(agents, actions, weights_->design().observation);
  const std::vector<float> values = weights_->step(observations, states);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return {};
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const auto row = std::span(values).subspan(i * AgentNetwork::actions, AgentNetwork::actions);
    actions[i] = static_cast<int>(std::ranges::max_element(row) - row.begin());
  }
  if (explorer_) explorer_(agents, observations, actions);

  for (std::size_t i = 0; i < actions.size(); ++i) {
    Memory& memory = memories_[agents.containers[i].attempt];
    std::copy_n(&states[i * AgentNetwork::width], AgentNetwork::width, memory.state.begin());
    memory.last_action = actions[i];
  }
  return actions;
}

}  // namespace wattle::agent
