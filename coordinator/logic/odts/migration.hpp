#pragma once

#include <vector>

#include "coordinator/logic/migration/policy.hpp"
#include "models/odts.hpp"

namespace wattle::coordinator {

/// The migration of ODTS: every 60 slots, a second deep Q network picks a host for each host's oldest task.
/// All of a round's choices get one reward, the work done for each joule until the next.
class OdtsMigration final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
  [[nodiscard]] bool runs_every_slot() const override { return true; }

 private:
  void close_round(const MigrationView& view);

  Time next_round_;
  std::vector<models::OdtsStep> steps_;
  double efficiency_sum_ = 0;
  double slots_ = 0;
};

}  // namespace wattle::coordinator
