#pragma once

#include <vector>

#include "coordinator/logic/migration/policy.hpp"

namespace wattle::coordinator {

/// The load above which a host counts as overloaded: the more its recent loads vary, the lower.
double mad_threshold(std::vector<double> loads);

/// Beloglazov and Buyya (2012): every ten slots, relieves the hosts that are above their `mad_threshold`, and
/// empties the least loaded ones. Each task goes where it adds the least power.
class Mad final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
  [[nodiscard]] bool runs_every_slot() const override { return true; }

 private:
  Time next_round_;
  std::vector<std::vector<double>> loads_;  ///< By HostId, the latest last.
};

}  // namespace wattle::coordinator
