#include "agent/logic/scaling/qmix.hpp"

#include <algorithm>
#include <array>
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

double claim(int action, QmixDesign::Actions kind, const ContainerView& own, const HostView& host,
             Cores spare) {
  const double cores = kind == QmixDesign::Actions::levels
                           ? core_count(own.request) * levels.at(action)
                           : core_count(own.limit) + core_count(host.capacity.cores) * steps.at(action);
  return std::clamp(cores, core_count(own.request), core_count(std::min(own.usable, own.request + spare)));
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
  for (const ContainerView& container : host.containers) {
    if (!container.service) continue;
    host.capacity.cores -= container.limit;
    host.held_by_services += container.limit;
  }
  std::erase_if(host.containers, [](const ContainerView& container) { return container.service; });
  for (const ContainerView& container : host.containers)
    host.capacity.cores = std::max(host.capacity.cores, container.request);
  return host;
}

}  // namespace

Proposal Qmix::propose(const HostView& host) {
  if (std::ranges::none_of(host.containers, &ContainerView::service)) return settled_claims(host);
  const HostView agents = batch_part(host);
  const Proposal claims = settled_claims(agents);
  if (claims.size() != agents.containers.size()) return {};

  Proposal cores;
  auto next_claim = claims.begin();
  for (const ContainerView& container : host.containers)
    cores.push_back(container.service ? core_count(container.request) : *next_claim++);
  return cores;
}

Proposal Qmix::settled_claims(const HostView& agents) {
  recall(agents);
  if (agents.containers.empty()) return {};
  const std::vector<float> observations =
      qmix_observations(agents, memory_.actions, weights_->design().observation);
  const std::vector<float> values = weights_->step(observations, memory_.states);
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
    memory_ = {};
    return {};
  }
  for (std::size_t i = 0; i < memory_.actions.size(); ++i) {
    const auto row = std::span(values).subspan(i * AgentNetwork::actions, AgentNetwork::actions);
    memory_.actions[i] = static_cast<int>(std::ranges::max_element(row) - row.begin());
  }
  if (explorer_) explorer_(agents, observations, memory_.actions);

  const Cores spare = agents.spare();
  Proposal claims(agents.containers.size());
  for (std::size_t i = 0; i < claims.size(); ++i)
    claims[i] = claim(memory_.actions[i], weights_->design().actions, agents.containers[i], agents, spare);
  settle(claims, agents);
  return claims;
}

void Qmix::recall(const HostView& agents) {
  if (std::ranges::equal(memory_.attempts, agents.containers, {}, {}, &ContainerView::attempt)) return;
  const std::size_t count = agents.containers.size();
  Memory next{std::vector<AttemptId>(count), std::vector<int>(count),
              std::vector<float>(count * AgentNetwork::width)};
  for (std::size_t i = 0; i < count; ++i) {
    next.attempts[i] = agents.containers[i].attempt;
    const auto known = std::ranges::lower_bound(memory_.attempts, next.attempts[i]);
    if (known == memory_.attempts.end() || *known != next.attempts[i]) continue;
    const auto row = static_cast<std::size_t>(known - memory_.attempts.begin());
    next.actions[i] = memory_.actions[row];
    std::copy_n(&memory_.states[row * AgentNetwork::width], AgentNetwork::width,
                &next.states[i * AgentNetwork::width]);
  }
  memory_ = std::move(next);
}

}  // namespace wattle::agent
