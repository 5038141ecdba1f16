#pragma once

// A backup is a SQLite file with the whole store and the coordinator's key, whichever database the store is
// in.

#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

/// It may run beside a coordinator. The file is replaced only by a whole backup.
Result<> back_up(const platform::CoordinatorConfig& config, const std::filesystem::path& file);

// These need a store that is unused, and that no coordinator leads.
Result<> restore_from(const platform::CoordinatorConfig& config, const std::filesystem::path& file);
/// From SQLite in the state folder, which is then renamed, to the configured PostgreSQL.
Result<> move_store(const platform::CoordinatorConfig& config);

}  // namespace wattle::coordinator
