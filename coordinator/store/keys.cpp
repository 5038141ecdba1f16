#include "coordinator/store/keys.hpp"

namespace wattle::coordinator {
namespace {

using platform::Database;
using platform::Row;

constexpr std::string_view own_key = "coordinator.key";

tl::unexpected<Error> damaged() {
  return fail("the coordinator's store is damaged", "a key cannot be read", "restore it from a backup");
}

}  // namespace

Result<std::vector<RemoteKey>> read_remote_keys(Database& database) {
  std::vector<RemoteKey> keys;
  const auto add = [&](const Row& row) -> Result<> {
    if (row.integer(3) < 0 || row.integer(3) > static_cast<int>(AccessRole::operate)) return damaged();
    keys.push_back({row.text(0), row.text(1), row.text(2), static_cast<AccessRole>(row.integer(3)),
                    row.text(4), Time{Duration{row.integer(5)}}});
    return {};
  };
  return database.query("SELECT * FROM remote_keys ORDER BY name", {}, add).map([&] {
    return std::move(keys);
  });
}

Result<> write_remote_key(Database& database, const RemoteKey& key) {
  return database.put("remote_keys", {key.name, key.key, key.previous_key, key.role, key.account,
                                      key.created.time_since_epoch().count()});
}

Result<> erase_remote_key(Database& database, const std::string& name) {
  return database.execute("DELETE FROM remote_keys WHERE name = ?", {name});
}

Result<std::optional<platform::KeyPair>> read_own_keys(Database& database) {
  std::optional<platform::KeyPair> keys;
  const auto take = [&](const Row& row) -> Result<> {
    keys = platform::parse_secret(row.text(0));
    if (!keys) return damaged();
    return {};
  };
  return database.query("SELECT value FROM secrets WHERE name = ?", {own_key}, take).map([&] {
    return keys;
  });
}

Result<> write_own_keys(Database& database, const std::optional<platform::KeyPair>& keys) {
  return keys ? database.put("secrets", {own_key, platform::secret_to_text(*keys)})
              : database.execute("DELETE FROM secrets WHERE name = ?", {own_key});
}

}  // namespace wattle::coordinator
