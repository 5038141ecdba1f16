#pragma once

// An agent's own key, and the token that it joins with, kept in its state folder. A new identity is stored
// as pending before it is used, and replaces the old one only once the coordinator has it.

#include <filesystem>
#include <optional>

#include "platform/transport/token.hpp"

namespace wattle::platform {

struct Identity {
  KeyPair keys;
  JoinToken token;
  bool enrolled = false;
};

bool has_stored_identity(const std::filesystem::path& folder);

/// The identity that goes with the token, which is made if the token is new; without a token, the stored one.
Result<Identity> load_identity(const std::filesystem::path& folder,
                               const std::optional<std::filesystem::path>& token_file);

/// The keys by which the coordinator, and so other agents, know this host. Ask only after orders have come.
Result<KeyPair> own_keys(const std::filesystem::path& folder);

/// Call this before the first report, which ends the life of the token.
Result<> store_as_enrolled(const std::filesystem::path& folder, const Identity& identity);

}  // namespace wattle::platform
