#pragma once

#include <memory>

#include "coordinator/logic/migration/policy.hpp"

namespace wattle::coordinator {

/// At the end of each slot that may need it, plans moves off drained hosts and asks the migration policy for
/// more. It begins them, and follows those under way.
class Migrator {
 public:
  explicit Migrator(std::unique_ptr<MigrationPolicy> policy) : policy_(std::move(policy)) {}

  void set_policy(std::unique_ptr<MigrationPolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, Time now);
  [[nodiscard]] Time next_wakeup() const { return due_; }

 private:
  std::unique_ptr<MigrationPolicy> policy_;  ///< Null moves nothing but for a drain.
  Time due_ = never;
};

}  // namespace wattle::coordinator
