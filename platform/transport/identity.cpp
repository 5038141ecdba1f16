#include "platform/transport/identity.hpp"

#include "platform/transport/versioned_file.hpp"

namespace wattle::platform {
namespace {

constexpr FileKind identity_file{.name = "wattle-identity", .version = 1, .lines = 2};

std::filesystem::path path_of(const std::filesystem::path& folder, bool enrolled) {
  return folder / (enrolled ? "identity" : "identity.pending");
}

Result<> store(const std::filesystem::path& path, const Identity& identity) {
  return write_versioned_file(path, identity_file, {secret_to_text(identity.keys), to_text(identity.token)});
}

Result<Identity> read(const std::filesystem::path& folder, bool enrolled) {
  const std::filesystem::path path = path_of(folder, enrolled);
  const auto lines = read_versioned_file(path, identity_file);
  if (!lines) return fail(lines.error());
  const auto keys = parse_secret(lines->front());
  const auto token = parse_token(lines->back());
  if (!keys || !token) return damaged_file(path);
  return Identity{*keys, *token, enrolled};
}

}  // namespace

bool has_stored_identity(const std::filesystem::path& folder) {
  return may_exist(path_of(folder, true)) || may_exist(path_of(folder, false));
}

Result<Identity> load_identity(const std::filesystem::path& folder,
                               const std::optional<std::filesystem::path>& token_file) {
  std::optional<JoinToken> token;
  if (token_file && (may_exist(*token_file) || !has_stored_identity(folder))) {
    const auto given = read_token_file(*token_file);
    if (!given) return fail(given.error());
    token = *given;
  }
  for (const bool enrolled : {true, false}) {
    if (!may_exist(path_of(folder, enrolled))) continue;
    auto stored = read(folder, enrolled);
    if (!stored || !token || stored->token == *token) return stored;
  }
  if (!token)
    return fail("this host has not joined a cluster", {},
                "run `wattle host add` on the coordinator's machine, and give this agent the token");
  Identity fresh{KeyPair::generate(), *token};
  return store(path_of(folder, false), fresh).map([&] { return fresh; });
}

Result<KeyPair> own_keys(const std::filesystem::path& folder) {
  return read(folder, true).map([](const Identity& identity) { return identity.keys; });
}

Result<> store_as_enrolled(const std::filesystem::path& folder, const Identity& identity) {
  return store(path_of(folder, true), identity).map([&] {
    std::error_code harmless_if_it_stays;
    std::filesystem::remove(path_of(folder, false), harmless_if_it_stays);
  });
}

}  // namespace wattle::platform
