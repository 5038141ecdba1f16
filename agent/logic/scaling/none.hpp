#pragma once

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// Leaves each container at the limit that its owner gave it.
class NoScaling final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "none"; }
  [[nodiscard]] bool shares_cores() const override { return false; }
  [[nodiscard]] bool raises_limits() const override { return false; }

  [[nodiscard]] Proposal propose(const HostView& host) override {
    Proposal cores;
    for (const ContainerView& container : host.containers) cores.push_back(core_count(container.configured));
    return cores;
  }
};

}  // namespace wattle::agent
