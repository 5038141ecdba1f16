#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

inline constexpr Bytes most_token_bytes = 64_KiB;

/// All that a host needs to join. It is a secret, so no error quotes it.
struct JoinToken {
  Address coordinator;
  PublicKey coordinator_key;
  std::string host_name;
  KeyPair one_time_key;
  std::vector<Address> fallbacks;  ///< For a host on which `coordinator` leads nowhere.
  /// In place of `one_time_key`, for a host that has joined: the key by which it is known. Such a token
  /// admits nobody, and only lets that host see that it is the one.
  std::optional<PublicKey> member;

  bool operator==(const JoinToken&) const = default;
};

/// The same for the same invitation, so that the coordinator can repeat a token without storing its secret.
KeyPair derive_one_time_key(const KeyPair& coordinator, std::string_view host_name, Time expires);

/// One line that needs no quoting in a shell.
std::string to_text(const JoinToken& token);
Result<JoinToken> parse_token(std::string_view text);
Result<JoinToken> read_token_file(const std::filesystem::path& path);

}  // namespace wattle::platform
