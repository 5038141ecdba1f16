#pragma once

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// One container's part in a sharing of cores.
struct Claim {
  std::size_t index = 0;  ///< Of its share.
  double weight = 0;      ///< Above zero.
  double least = 0;
  double most = 0;
};

/// Shares out `cores` by weight, as far as each claim's bounds allow. It uses up `claims`.
void fill_in_proportion(double cores, std::vector<Claim>& claims, Proposal& shares);

/// Cores in proportion to remaining work, so that containers end together: at least the request, and at most
/// what each can use. A service has no end to bring forward, so it is left to the guard.
class WaterFill final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "water-fill"; }
  [[nodiscard]] Proposal propose(const HostView& host) override;

 private:
  std::vector<Claim> claims_;  ///< Kept for its storage.
};

}  // namespace wattle::agent
