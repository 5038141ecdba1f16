#include "platform/transport/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>

#include <cstring>
#include <stdexcept>

#include "platform/transport/versioned_file.hpp"

namespace wattle::platform {
namespace {

constexpr FileKind key_file{.name = "wattle-key", .version = 1, .lines = 1};

std::string to_hex(const KeyBytes& bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

std::optional<KeyBytes> from_hex(std::string_view text) {
  KeyBytes bytes{};
  if (text.size() != 2 * bytes.size() ||
      sodium_hex2bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) != 0)
    return std::nullopt;
  return bytes;
}

}  // namespace

KeyPair KeyPair::generate() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
  KeyBytes secret{};
  randombytes_buf(secret.data(), secret.size());
  return from_secret(secret);
}

KeyPair KeyPair::from_secret(const KeyBytes& secret) {
  KeyPair keys{.secret = secret};
  crypto_scalarmult_base(keys.public_key.bytes.data(), secret.data());
  return keys;
}

std::optional<PublicKey> public_key_from(std::string_view bytes) {
  PublicKey key;
  if (bytes.size() != key.bytes.size()) return std::nullopt;
  std::memcpy(key.bytes.data(), bytes.data(), bytes.size());
  return key;
}

std::string to_text(const PublicKey& key) { return to_hex(key.bytes); }

Result<PublicKey> parse_public_key(std::string_view text) {
  if (const auto bytes = from_hex(text)) return PublicKey{*bytes};
  return fail(in_quotes(text) + " is not a public key", {}, "write all its 64 hexadecimal digits");
}

std::string secret_to_text(const KeyPair& keys) { return to_hex(keys.secret); }

std::optional<KeyPair> parse_secret(std::string_view text) {
  const auto secret = from_hex(text);
  return secret ? std::optional(KeyPair::from_secret(*secret)) : std::nullopt;
}

Result<void> write_key_file(const std::filesystem::path& path, const KeyPair& keys) {
  return write_versioned_file(path, key_file, {secret_to_text(keys)});
}

Result<KeyPair> load_or_make_key_file(const std::filesystem::path& path) {
  if (!may_exist(path)) {
    const KeyPair keys = KeyPair::generate();
    return write_key_file(path, keys).map([&] { return keys; });
  }
  const auto lines = read_versioned_file(path, key_file);
  if (!lines) return fail(lines.error());
  if (const auto keys = parse_secret(lines->front())) return *keys;
  return damaged_file(path);
}

ClusterId cluster_id(const PublicKey& coordinator) {
  std::uint64_t id = 0;
  for (const std::uint8_t byte : std::span(coordinator.bytes).first(sizeof id)) id = (id << 8) | byte;
  return ClusterId{id};
}

}  // namespace wattle::platform
