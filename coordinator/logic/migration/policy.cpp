#include "coordinator/logic/migration/policy.hpp"

#include "coordinator/logic/migration/by_load.hpp"
#include "coordinator/logic/migration/mad.hpp"
#include "coordinator/logic/migration/magnetic.hpp"
#include "coordinator/logic/named.hpp"
#include "coordinator/logic/odts/migration.hpp"
#include "coordinator/logic/planner/migration.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::array policies{
    Named<MigrationPolicy>{"none", [] { return std::unique_ptr<MigrationPolicy>(); }},
    named<MigrationPolicy, PlannerMigration>("planner"),
    named<MigrationPolicy, ElasticMigration>("elastic"),
    named<MigrationPolicy, Cvffc>("cvffc"),
    named<MigrationPolicy, Rial>("rial"),
    named<MigrationPolicy, Magnetic>("magnetic"),
    named<MigrationPolicy, Mad>("mad"),
    named<MigrationPolicy, OdtsMigration>("odts"),
};

}  // namespace

std::vector<std::string_view> migration_policy_names() { return names_of(policies); }

std::unique_ptr<MigrationPolicy> make_migration_policy(std::string_view name) {
  return make_named(policies, name);
}

}  // namespace wattle::coordinator
