#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/logic/effects.hpp"
#include "platform/sql/database.hpp"

namespace wattle::agent {

struct StoredState {
  platform::Database database;
  std::string owner;  ///< Labels this agent's containers.
  std::uint64_t boot = 0;
  std::vector<AttemptRecord> attempts;
};

/// Reads the state, and counts this start.
Result<StoredState> open_state(const std::filesystem::path& state_folder, Time now);

Result<> store(platform::Database& database, const Save& save);

}  // namespace wattle::agent
