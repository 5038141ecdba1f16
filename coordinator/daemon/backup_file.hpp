#pragma once

// A backup's bytes: a SQLite database, and after its last page a block with a checksum. SQLite reads no
// further than its header says, so it and earlier releases pass over that block.

#include <filesystem>

#include "core/error.hpp"

namespace wattle::coordinator {

/// Whether it begins as a coordinator's store does, and so as a backup does.
bool is_a_store(const std::filesystem::path& file);

/// Appends the checksum, and waits for the disk. No connection may have the file open.
Result<> seal_backup(const std::filesystem::path& file);

/// Whether a coordinator has run on it. It may then have later commits in a journal.
bool has_served_as_store(const std::filesystem::path& file);

/// Call it before SQLite opens the file. False if it has no checksum, like an earlier release's backup.
/// Not for one that has served as a store: that has changed, and may still end in its old checksum.
Result<bool> check_seal(const std::filesystem::path& file);

}  // namespace wattle::coordinator
