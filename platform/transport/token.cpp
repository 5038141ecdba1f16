#include "platform/transport/token.hpp"

#include <sodium.h>

#include <algorithm>

#include "platform/files.hpp"

// After the prefix comes URL-safe base 64 of: the coordinator's public key, the one-time secret key,
// "NAME ADDRESS", and a checksum of all that.

namespace wattle::platform {
namespace {

constexpr std::string_view prefix = "wattle1-";
constexpr std::size_t key_size = sizeof(KeyBytes);
constexpr std::size_t checksum_size = 4;
constexpr int alphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string checksum(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), raw(bytes), bytes.size());
  return {hash.begin(), hash.begin() + checksum_size};
}

/// Empty if the text is damaged. Mail and terminals break long lines, so white space is skipped.
std::string checked_payload(std::string_view text) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), " \t\r\n", &size, nullptr, alphabet) != 0 ||
      size < 2 * key_size + checksum_size)
    return {};
  const std::string sum = bytes.substr(size - checksum_size, checksum_size);
  bytes.resize(size - checksum_size);
  return checksum(bytes) == sum ? bytes : std::string();
}

KeyBytes key_at(std::string_view payload, std::size_t offset) {
  KeyBytes key{};
  std::copy_n(raw(payload) + offset, key_size, key.begin());
  return key;
}

}  // namespace

std::string to_text(const JoinToken& token) {
  std::string payload(token.coordinator_key.bytes.begin(), token.coordinator_key.bytes.end());
  payload.append(token.one_time_key.secret.begin(), token.one_time_key.secret.end());
  payload += token.host_name + ' ' + to_text(token.coordinator);
  payload += checksum(payload);
  std::string text(sodium_base64_encoded_len(payload.size(), alphabet), '\0');
  return std::string(prefix) +
         sodium_bin2base64(text.data(), text.size(), raw(payload), payload.size(), alphabet);
}

Result<JoinToken> parse_token(std::string_view text) {
  constexpr const char* what = "cannot use the join token";
  constexpr const char* cure = "copy the whole line that `wattle host add` printed, and nothing else";
  text = trimmed(text);
  if (!text.starts_with(prefix)) {
    const bool newer = text.size() > 6 && text.starts_with("wattle") && text[6] >= '1' && text[6] <= '9';
    if (newer) return fail(what, "a newer wattle made it", "upgrade wattle on this host");
    return fail(what, "it does not start with " + std::string(prefix), cure);
  }
  const std::string payload = checked_payload(text.substr(prefix.size()));
  if (payload.empty()) return fail(what, "it is cut short or altered", cure);
  const auto words = split(std::string_view(payload).substr(2 * key_size), ' ');
  const auto address = parse_address(words.back());
  if (words.size() != 2 || !is_name(words[0]) || !address)
    return fail(what, "the name or the address in it is not valid", "make a new one with `wattle host add`");
  return JoinToken{.coordinator = *address,
                   .coordinator_key = {key_at(payload, 0)},
                   .host_name = std::string(words[0]),
                   .one_time_key = KeyPair::from_secret(key_at(payload, key_size))};
}

Result<JoinToken> read_token_file(const std::filesystem::path& path) {
  return read_text_file(path, 64_KiB).and_then([&](const std::string& text) {
    return parse_token(text).map_error([&](Error error) {
      error.what += " in " + printable(path.native());
      return error;
    });
  });
}

}  // namespace wattle::platform
