#include "platform/transport/token.hpp"

#include <sodium.h>

#include <algorithm>

#include "platform/base64.hpp"
#include "platform/files.hpp"

// After the prefix comes URL-safe base 64 of: the coordinator's public key, the one-time secret key,
// "NAME ADDRESS", and a checksum of all that. In version 2 the text is "new NAME ADDRESS..." or, with the
// host's public key in place of the secret, "member NAME ADDRESS...". Version 1 is written wherever it will
// do.

namespace wattle::platform {
namespace {

constexpr std::string_view prefix_1 = "wattle1-";
constexpr std::string_view prefix_2 = "wattle2-";
constexpr std::size_t most_addresses = 16;
constexpr std::size_t key_size = sizeof(KeyBytes);
constexpr std::size_t checksum_size = 4;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string checksum(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), raw(bytes), bytes.size());
  return {hash.begin(), hash.begin() + checksum_size};
}

/// Empty if the text is damaged.
std::string checked_payload(std::string_view text) {
  std::string bytes = from_base64(text, Base64::url_unpadded).value_or("");
  const std::size_t size = bytes.size();
  if (size < 2 * key_size + checksum_size) return {};
  const std::string sum = bytes.substr(size - checksum_size, checksum_size);
  bytes.resize(size - checksum_size);
  return checksum(bytes) == sum ? bytes : std::string();
}

KeyBytes key_at(std::string_view payload, std::size_t offset) {
  KeyBytes key{};
  std::copy_n(raw(payload) + offset, key_size, key.begin());
  return key;
}

std::optional<JoinToken> token_from(std::string_view payload, bool has_kind) {
  auto words = split(payload.substr(2 * key_size), ' ');
  if (!has_kind && words.size() != 2) return std::nullopt;
  if (!has_kind) words.insert(words.begin(), "new");
  if (words.size() < 3 || words.size() > 2 + most_addresses || !is_name(words[1])) return std::nullopt;
  JoinToken token{.coordinator_key = {key_at(payload, 0)}, .host_name = std::string(words[1])};
  if (words[0] == "new")
    token.one_time_key = KeyPair::from_secret(key_at(payload, key_size));
  else if (words[0] == "member")
    token.member = {key_at(payload, key_size)};
  else
    return std::nullopt;
  for (const std::string_view word : std::span(words).subspan(2)) {
    const auto address = parse_address(word);
    if (!address) return std::nullopt;
    (token.coordinator.host.empty() ? token.coordinator : token.fallbacks.emplace_back()) = *address;
  }
  return token;
}

}  // namespace

KeyPair derive_one_time_key(const KeyPair& coordinator, std::string_view host_name, Time expires) {
  const std::string invitation = "wattle join token " + std::string(host_name) + ' ' +
                                 std::to_string(expires.time_since_epoch().count());
  KeyBytes secret{};
  crypto_auth_hmacsha256(secret.data(), raw(invitation), invitation.size(), coordinator.secret.data());
  return KeyPair::from_secret(secret);
}

std::string to_text(const JoinToken& token) {
  const bool has_kind = token.member || !token.fallbacks.empty();
  const KeyBytes& key = token.member ? token.member->bytes : token.one_time_key.secret;
  std::string payload(token.coordinator_key.bytes.begin(), token.coordinator_key.bytes.end());
  payload.append(key.begin(), key.end());
  if (has_kind) payload += token.member ? "member " : "new ";
  payload += token.host_name + ' ' + to_text(token.coordinator);
  for (const Address& address : token.fallbacks) payload += ' ' + to_text(address);
  payload += checksum(payload);
  return std::string(has_kind ? prefix_2 : prefix_1) + to_base64(payload, Base64::url_unpadded);
}

Result<JoinToken> parse_token(std::string_view text) {
  constexpr const char* what = "cannot use the join token";
  constexpr const char* cure = "copy the whole line that `wattle host add` printed, and nothing else";
  text = trimmed(text);
  if (text.empty()) return fail(what, "it is empty", "check that `wattle host add` has printed one");
  if (!text.starts_with(prefix_1) && !text.starts_with(prefix_2)) {
    const bool newer = text.size() > 7 && text.starts_with("wattle") && text[6] >= '3' && text[6] <= '9';
    if (newer) return fail(what, "a newer wattle made it", "upgrade wattle on this host");
    return fail(what, "it does not start with wattle1- or wattle2-", cure);
  }
  const std::string payload = checked_payload(text.substr(prefix_1.size()));
  if (payload.empty()) return fail(what, "it is cut short or altered", cure);
  if (auto token = token_from(payload, text.starts_with(prefix_2))) return std::move(*token);
  return fail(what, "the name or the address in it is not valid", "make a new one with `wattle host add`");
}

Result<JoinToken> read_token_file(const std::filesystem::path& path) {
  return read_text_file(path, most_token_bytes).and_then([&](const std::string& text) {
    return parse_token(text).map_error([&](Error error) {
      error.what += " in " + printable(path.native());
      return error;
    });
  });
}

}  // namespace wattle::platform
