#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/logic/effects.hpp"
#include "platform/sql/database.hpp"

namespace wattle::agent {

/// What an agent starts from.
struct SavedState {
  std::string owner;  ///< Labels this agent's containers.
  std::uint64_t boot = 0;
  std::vector<AttemptRecord> attempts;
};

struct StoredState : SavedState {
  platform::Database database;
};

const platform::Schema& state_schema();

// Both read the state, and count this start.
Result<StoredState> open_state(const std::filesystem::path& state_folder, Time now);
Result<SavedState> load_state(platform::Database& database, Time now);

Result<> store(platform::Database& database, const Save& save);

}  // namespace wattle::agent
