#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"

namespace wattle::platform {

using wattle::to_text;

using KeyBytes = std::array<std::uint8_t, 32>;

struct PublicKey {
  KeyBytes bytes{};

  friend auto operator<=>(const PublicKey&, const PublicKey&) = default;
};

/// Curve25519.
struct KeyPair {
  PublicKey public_key;
  KeyBytes secret{};

  static KeyPair generate();
  static KeyPair from_secret(const KeyBytes& secret);
  bool operator==(const KeyPair&) const = default;
};

/// Nothing unless there are 32 bytes.
std::optional<PublicKey> public_key_from(std::string_view bytes);

/// 64 hexadecimal digits.
std::string to_text(const PublicKey& key);
Result<PublicKey> parse_public_key(std::string_view text);

std::string secret_to_text(const KeyPair& keys);
std::optional<KeyPair> parse_secret(std::string_view text);

/// The error is a warning to show: other users can read this file of a secret key. Root may share one with a
/// group, which is also how systemd hands over a credential.
Result<> check_key_is_private(const std::filesystem::path& path);

/// Reads the key file, or makes one with mode 0600 if there is none. A damaged one is never replaced, and one
/// that is not private is used with a warning in the log.
Result<KeyPair> load_or_make_key_file(const std::filesystem::path& path);
Result<> write_key_file(const std::filesystem::path& path, const KeyPair& keys);

enum class ClusterId : std::uint64_t {};
ClusterId cluster_id(const PublicKey& coordinator);

}  // namespace wattle::platform
