#pragma once

// The keys in the store. The state machine knows only the hosts'.

#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "platform/sql/database.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::coordinator {

/// Each may do all that those before it may.
enum class AccessRole { view, submit, operate };

/// It lets its holder use the `wattle` command from another machine.
struct RemoteKey {
  std::string name;
  std::string key;
  std::string
      previous_key;  ///< From a rotation until `key` is first used, so that a crash between locks nobody out.
  AccessRole role = AccessRole::view;
  std::string account;  ///< Whose jobs are its own. Empty for one that only views.
  Time created;

  bool operator==(const RemoteKey&) const = default;
};

Result<std::vector<RemoteKey>> read_remote_keys(platform::Database& database);
Result<> write_remote_key(platform::Database& database, const RemoteKey& key);
Result<> erase_remote_key(platform::Database& database, const std::string& name);

Result<std::optional<platform::KeyPair>> read_own_keys(platform::Database& database);
/// Without any, it erases them.
Result<> write_own_keys(platform::Database& database, const std::optional<platform::KeyPair>& keys);

}  // namespace wattle::coordinator
