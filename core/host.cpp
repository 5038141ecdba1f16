#include "core/host.hpp"

#include <algorithm>

namespace wattle {
namespace {

bool is_covered(std::string_view path, const std::vector<std::string>& roots) {
  return std::any_of(roots.begin(), roots.end(), [&](std::string_view root) {
    while (root.ends_with('/')) root.remove_suffix(1);
    return path.starts_with(root) && (path.size() == root.size() || path[root.size()] == '/');
  });
}

}  // namespace

std::string first_forbidden(const AllowList& allowed, const TaskSpec& task) {
  for (const Mount& mount : task.mounts) {
    if (!is_covered(mount.source, allowed.mounts)) return "the mount " + mount.source;
  }
  for (const std::string& device : task.devices) {
    if (!is_covered(device, allowed.devices)) return "the device " + device;
  }
  for (const Port& port : task.ports) {
    const auto holds = [&](PortRange range) { return range.first <= port.host && port.host <= range.last; };
    if (std::none_of(allowed.ports.begin(), allowed.ports.end(), holds))
      return "port " + std::to_string(port.host);
  }
  const auto& users = allowed.users;
  if (!users || std::find(users->begin(), users->end(), task.user) != users->end()) return {};
  return task.user.empty() ? "a task that names no user" : "the user " + task.user;
}

}  // namespace wattle
