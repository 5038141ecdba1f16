#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "coordinator/logic/migration/plan.hpp"
#include "core/random.hpp"

namespace wattle::coordinator {

struct MigrationView {
  const Settings& settings;
  Time now;
  Random& random;
  models::OdtsLessons* lessons = nullptr;
};

class MigrationPolicy {
 public:
  virtual ~MigrationPolicy() = default;

  /// Called at the end of each slot in which a host's load or state has changed, if any task can move.
  virtual void propose(const MigrationView& view, MovePlan& plan) = 0;
  /// Whether to be called in the other slots too, as a policy that learns may want.
  [[nodiscard]] virtual bool runs_every_slot() const { return false; }
};

std::vector<std::string_view> migration_policy_names();
/// `name` is one of those. Null for `none`.
std::unique_ptr<MigrationPolicy> make_migration_policy(std::string_view name);

}  // namespace wattle::coordinator
