#pragma once

// An agent's own key, and the token that it joined with, kept in its state folder. A new identity is stored
// as pending before it is used, and replaces the old one only once the coordinator has it.

#include <filesystem>
#include <optional>

#include "platform/transport/token.hpp"

namespace wattle::platform {

struct Identity {
  KeyPair keys;
  JoinToken token;  ///< Its address is the one at which the coordinator answered.

  /// Whether the token is the one that made this identity, or names it as a member.
  [[nodiscard]] bool goes_with(const JoinToken& other) const;
};

/// Whether the host is in a cluster. Its identity may still be damaged.
bool has_identity(const std::filesystem::path& folder);
Result<Identity> read_identity(const std::filesystem::path& folder);
/// `check_key_is_private`, of its file.
Result<> check_identity_is_private(const std::filesystem::path& folder);
/// The keys by which the coordinator, and so other agents, know this host.
Result<KeyPair> own_keys(const std::filesystem::path& folder);

/// The keys to enrol with this token. They stay the same until the outcome is known, also across a crash.
Result<KeyPair> pending_keys(const std::filesystem::path& folder, const JoinToken& token);
/// The token of an enrolment whose outcome is not known.
std::optional<JoinToken> pending_token(const std::filesystem::path& folder);
void drop_pending(const std::filesystem::path& folder);

/// Call this before the first report, which ends the life of the token.
Result<> store_as_enrolled(const std::filesystem::path& folder, const Identity& identity);
Result<> forget_identity(const std::filesystem::path& folder);

/// Notes the token that is now in `[cluster] token_file`, so that it never undoes a later `join` or `leave`.
Result<> pass_over(const std::filesystem::path& folder,
                   const std::optional<std::filesystem::path>& token_file);
bool is_passed_over(const std::filesystem::path& folder, const JoinToken& token);

}  // namespace wattle::platform
