#include "platform/transport/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sodium.h>
#include <sys/stat.h>

#include <cstring>
#include <stdexcept>

#include "platform/log.hpp"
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

Result<> check_key_is_private(const std::filesystem::path& path) {
  std::error_code shown_by_stat;
  const std::filesystem::path real = std::filesystem::canonical(path, shown_by_stat);
  struct stat file {};
  struct stat folder {};
  if (::stat(real.c_str(), &file) != 0 || ::stat(real.parent_path().c_str(), &folder) != 0) return {};
  const mode_t strangers = file.st_uid == 0 ? S_IROTH : S_IRGRP | S_IROTH;
  const bool is_shielded = (folder.st_mode & (S_IXGRP | S_IXOTH)) == 0;
  if (!S_ISREG(file.st_mode) || (file.st_mode & strangers) == 0 || is_shielded) return {};
  const std::string name = printable(path.native());
  return fail("other users can read the secret key in " + name,
              fmt::format("its mode is {:04o}", file.st_mode & ALLPERMS), "run chmod 600 " + name);
}

Result<> write_key_file(const std::filesystem::path& path, const KeyPair& keys) {
  return write_versioned_file(path, key_file, {secret_to_text(keys)});
}

Result<KeyPair> load_or_make_key_file(const std::filesystem::path& path) {
  if (!may_exist(path)) {
    const KeyPair keys = KeyPair::generate();
    return write_key_file(path, keys).map([&] { return keys; });
  }
  const auto lines = read_versioned_file(path, key_file);
  if (!lines) return fail(lines.error());
  const auto keys = parse_secret(lines->front());
  if (!keys) return damaged_file(path);
  if (const auto hidden = check_key_is_private(path); !hidden) log::warning("{}", describe(hidden.error()));
  return *keys;
}

ClusterId cluster_id(const PublicKey& coordinator) {
  std::uint64_t id = 0;
  for (const std::uint8_t byte : std::span(coordinator.bytes).first(sizeof id)) id = (id << 8) | byte;
  return ClusterId{id};
}

}  // namespace wattle::platform
