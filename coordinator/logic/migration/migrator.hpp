#pragma once

#include <memory>

#include "coordinator/logic/migration/policy.hpp"

namespace wattle::coordinator {

/// Asks the migration policy for a plan at the end of each slot that may need one, and begins its moves.
class Migrator {
 public:
  explicit Migrator(std::unique_ptr<MigrationPolicy> policy) : policy_(std::move(policy)) {}

  void set_policy(std::unique_ptr<MigrationPolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, Time now);
  [[nodiscard]] Time next_wakeup() const { return due_; }

 private:
  std::unique_ptr<MigrationPolicy> policy_;  ///< Null moves nothing.
  Time due_ = never;
};

}  // namespace wattle::coordinator
