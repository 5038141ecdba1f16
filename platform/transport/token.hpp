#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

/// All that a host needs to join. It is a secret, so no error quotes it.
struct JoinToken {
  Address coordinator;
  PublicKey coordinator_key;
  std::string host_name;
  KeyPair one_time_key;

  bool operator==(const JoinToken&) const = default;
};

/// One line that needs no quoting in a shell.
std::string to_text(const JoinToken& token);
Result<JoinToken> parse_token(std::string_view text);
Result<JoinToken> read_token_file(const std::filesystem::path& path);

}  // namespace wattle::platform
