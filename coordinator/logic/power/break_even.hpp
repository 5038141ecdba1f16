#pragma once

#include "coordinator/logic/power/policy.hpp"

namespace wattle::coordinator {

/// How long the host can idle on the energy of one shutdown and boot.
Duration break_even_time(const Host& host);

/// Off once staying on has cost as much as a cycle: sooner if no work is coming, later if a rush is.
class BreakEven final : public IdlePolicy {
 public:
  [[nodiscard]] Time switch_off_at(const Host& host, const Cluster& cluster, Time now) const override;
};

}  // namespace wattle::coordinator
