#include "platform/transport/identity.hpp"

#include "platform/transport/versioned_file.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;

constexpr FileKind identity_file{.name = "wattle-identity", .version = 1, .lines = 2};
constexpr FileKind passed_over_file{.name = "wattle-passed-over", .version = 1, .lines = 1};
constexpr const char* enrolled = "identity";
constexpr const char* pending = "identity.pending";
constexpr const char* passed_over = "passed-over";

Result<> store(const fs::path& path, const Identity& identity) {
  return write_versioned_file(path, identity_file, {secret_to_text(identity.keys), to_text(identity.token)});
}

Result<Identity> read(const fs::path& path) {
  const auto lines = read_versioned_file(path, identity_file);
  if (!lines) return fail(lines.error());
  const auto keys = parse_secret(lines->front());
  const auto token = parse_token(lines->back());
  if (!keys || !token) return damaged_file(path);
  return Identity{*keys, *token};
}

}  // namespace

bool Identity::goes_with(const JoinToken& other) const {
  return other.coordinator_key == token.coordinator_key &&
         (other.member ? *other.member == keys.public_key : other.one_time_key == token.one_time_key);
}

bool has_identity(const fs::path& folder) { return may_exist(folder / enrolled); }

Result<Identity> read_identity(const fs::path& folder) {
  if (has_identity(folder)) return read(folder / enrolled);
  return fail("this host is in no cluster", {}, "give `wattle join` a token from `wattle host add`");
}

Result<> check_identity_is_private(const fs::path& folder) { return check_key_is_private(folder / enrolled); }

Result<KeyPair> own_keys(const fs::path& folder) {
  return read_identity(folder).map([](const Identity& identity) { return identity.keys; });
}

Result<KeyPair> pending_keys(const fs::path& folder, const JoinToken& token) {
  if (const auto stored = read(folder / pending); stored && stored->goes_with(token)) return stored->keys;
  const Identity fresh{KeyPair::generate(), token};
  return store(folder / pending, fresh).map([&] { return fresh.keys; });
}

std::optional<JoinToken> pending_token(const fs::path& folder) {
  if (!may_exist(folder / pending)) return std::nullopt;
  const auto stored = read(folder / pending);
  return stored ? std::optional(stored->token) : std::nullopt;
}

void drop_pending(const fs::path& folder) {
  std::error_code harmless_if_it_stays;
  fs::remove(folder / pending, harmless_if_it_stays);
}

Result<> store_as_enrolled(const fs::path& folder, const Identity& identity) {
  return store(folder / enrolled, identity).map([&] { drop_pending(folder); });
}

Result<> forget_identity(const fs::path& folder) {
  drop_pending(folder);
  std::error_code error;
  fs::remove(folder / enrolled, error);
  if (error) return fail("cannot remove " + printable((folder / enrolled).native()), error.message());
  return {};
}

Result<> pass_over(const fs::path& folder, const std::optional<fs::path>& token_file) {
  if (!token_file) return {};
  const auto token = read_token_file(*token_file);
  if (!token || token->member || is_passed_over(folder, *token)) return {};
  return write_versioned_file(folder / passed_over, passed_over_file,
                              {to_text(token->one_time_key.public_key)});
}

bool is_passed_over(const fs::path& folder, const JoinToken& token) {
  const auto lines = read_versioned_file(folder / passed_over, passed_over_file);
  return lines && lines->front() == to_text(token.one_time_key.public_key);
}

}  // namespace wattle::platform
