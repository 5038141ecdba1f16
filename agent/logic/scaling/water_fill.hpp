#pragma once

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// Cores in proportion to remaining work, so that containers end together: at least the request, and at most
/// what each can use. A service has no end to bring forward, so it is left to the guard.
class WaterFill final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "water-fill"; }
  [[nodiscard]] Proposal propose(const HostView& host) override;
};

}  // namespace wattle::agent
