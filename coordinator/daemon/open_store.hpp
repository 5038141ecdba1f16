#pragma once

// The store that the configuration names: SQLite in the state folder, or PostgreSQL.

#include "platform/config/coordinator_config.hpp"
#include "platform/sql/postgres.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::coordinator {

inline bool is_shared(const platform::CoordinatorConfig& config) { return !config.store.url.empty(); }
inline std::filesystem::path sqlite_file(const platform::CoordinatorConfig& config) {
  return config.state_dir / "store.sqlite";
}
inline std::filesystem::path key_file(const platform::CoordinatorConfig& config) {
  return config.state_dir / "coordinator.key";
}

/// For a shared store.
std::unique_ptr<platform::Candidate> candidate_for(const platform::CoordinatorConfig& config);
/// For one that is not, whose state folder is locked. It has no lease.
Result<platform::Lead> lead_alone(const platform::CoordinatorConfig& config);
/// A further connection, beside the leader's.
Result<platform::Database> open_reader(const platform::CoordinatorConfig& config);

/// Makes them if there are none. A shared store holds them itself, so that every coordinator has the same.
Result<platform::KeyPair> own_keys(const platform::CoordinatorConfig& config, platform::Database& store);

}  // namespace wattle::coordinator
