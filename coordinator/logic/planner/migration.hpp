#pragma once

#include "coordinator/logic/migration/policy.hpp"
#include "coordinator/logic/planner/survey.hpp"

namespace wattle::coordinator {

/// Empties a host that the demand no longer needs, once keeping it on costs more than moving its tasks.
class PlannerMigration final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;

 private:
  static void evacuate(const Berth& source, std::span<const Berth* const> targets, MovePlan& plan, Time now);

  Survey survey_;
};

}  // namespace wattle::coordinator
