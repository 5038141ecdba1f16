#pragma once

#include <algorithm>

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// Each slot, one container in turn gets every spare core. What it cannot use goes to the next in line.
class RoundRobinScaling final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "round-robin"; }

  [[nodiscard]] Proposal propose(const HostView& host) override {
    const auto& containers = host.containers;
    const bool moves_on = host.now >= turn_ends_;
    const auto found =
        std::ranges::lower_bound(containers, moves_on ? next_ : holder_, {}, &ContainerView::attempt);
    const auto first = static_cast<std::size_t>(found - containers.begin()) % containers.size();
    holder_ = containers[first].attempt;
    next_ = after(holder_);
    if (moves_on) turn_ends_ = host.now + host.slot;

    Proposal cores(containers.size());
    Cores spare = host.spare();
    for (std::size_t step = 0; step < cores.size(); ++step) {
      const std::size_t i = (first + step) % cores.size();
      const ContainerView& container = containers[i];
      const Cores extra = container.service ? Cores{} : std::min(spare, container.usable - container.request);
      spare -= extra;
      cores[i] = core_count(container.request + extra);
    }
    return cores;
  }

 private:
  AttemptId holder_{};
  AttemptId next_{};
  Time turn_ends_ = at_once;
};

}  // namespace wattle::agent
