#include "coordinator/daemon/key_ring.hpp"

#include <utility>

namespace wattle::coordinator {

KeyRing::KeyRing(const std::vector<RemoteKey>& stored) {
  for (const RemoteKey& key : stored) put(key);
  changes_.clear();
}

const RemoteKey* KeyRing::named(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &found->second;
}

const RemoteKey* KeyRing::holder_of(const std::string& public_key) const {
  const auto found = names_.find(public_key);
  return found == names_.end() ? nullptr : named(found->second);
}

void KeyRing::put(const RemoteKey& key) {
  erase(key.name);
  changes_[key.name] = by_name_[key.name] = key;
  names_[key.key] = key.name;
  if (!key.previous_key.empty()) names_[key.previous_key] = key.name;
}

void KeyRing::erase(const std::string& name) {
  const auto entry = by_name_.extract(name);
  if (!entry) return;
  names_.erase(entry.mapped().key);
  names_.erase(entry.mapped().previous_key);
  changes_[entry.key()].reset();
}

std::map<std::string, std::optional<RemoteKey>> KeyRing::take_changes() {
  return std::exchange(changes_, {});
}

}  // namespace wattle::coordinator
