#pragma once

#include <map>

#include "coordinator/store/keys.hpp"

namespace wattle::coordinator {

/// The remote keys that are valid now. A change holds at once, before it is stored.
class KeyRing {
 public:
  explicit KeyRing(const std::vector<RemoteKey>& stored);

  [[nodiscard]] const std::map<std::string, RemoteKey>& all() const { return by_name_; }
  // Null if there is none.
  [[nodiscard]] const RemoteKey* named(const std::string& name) const;
  [[nodiscard]] const RemoteKey* holder_of(const std::string& public_key) const;

  void put(const RemoteKey& key);
  void erase(const std::string& name);
  /// Since the last call: each key as it is now, or nothing if it has been revoked.
  std::map<std::string, std::optional<RemoteKey>> take_changes();

 private:
  std::map<std::string, RemoteKey> by_name_;
  std::map<std::string, std::string> names_;  ///< By public key.
  std::map<std::string, std::optional<RemoteKey>> changes_;
};

}  // namespace wattle::coordinator
