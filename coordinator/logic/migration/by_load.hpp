#pragma once

// Policies that move tasks by fixed levels of load, and differ in which task goes where.

#include "coordinator/logic/migration/policy.hpp"

namespace wattle::coordinator {

/// The migration of Shen, Gu et al. (IEEE TGCN 2025): each move keeps memory and CPU in balance. With a level
/// of overload it follows the publication; without one, it makes only moves that are likely to pay.
class ElasticMigration final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
  [[nodiscard]] bool runs_every_slot() const override { return waits_; }

 private:
  bool pays_to_empty(const MigrationView& view, const MovePlan& plan, const Host& host);

  bool waits_ = false;  ///< For a host to settle, which no change of load will announce.
};

/// Keeps the coefficient of variation of each host's utilisations low.
class Cvffc final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
};

/// Weights resources by how used they are on the source, and picks what is nearest an ideal point.
class Rial final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
};

}  // namespace wattle::coordinator
