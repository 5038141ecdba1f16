#pragma once

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// No limit but the owner's ceiling: what an operator gets from the kernel for free.
class Uncapped final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "uncapped"; }
  [[nodiscard]] bool shares_cores() const override { return false; }

  [[nodiscard]] Proposal propose(const HostView& host) override {
    Proposal cores;
    for (const ContainerView& container : host.containers) cores.push_back(core_count(container.ceiling));
    return cores;
  }
};

}  // namespace wattle::agent
