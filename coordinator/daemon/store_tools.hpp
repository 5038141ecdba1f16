#pragma once

// A backup is a SQLite file with the whole store and the coordinator's key, whichever database the store is
// in.

#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

/// What was restored, and so how sure it is to be whole.
enum class Restored { checked_backup, unchecked_backup, store_with_journal, store_without_journal };

/// It may run beside a coordinator. The file is replaced only by a whole backup.
Result<> back_up(const platform::CoordinatorConfig& config, const std::filesystem::path& file);

// These need a store that is unused, and that no coordinator leads.
Result<Restored> restore_from(const platform::CoordinatorConfig& config, const std::filesystem::path& file);
/// From SQLite in the state folder, which is then renamed, to the configured PostgreSQL.
Result<> move_store(const platform::CoordinatorConfig& config);

}  // namespace wattle::coordinator
