#include "core/host.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "core/text.hpp"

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
  if (!users || is_among(task.user, *users)) return {};
  if (task.submitter &&
      (is_among(task.submitter->name, *users) || is_among(split(task.user, ':').front(), *users)))
    return {};
  return task.user.empty() ? "a task that names no user" : "the user " + task.user;
}

ImageKey image_key(std::string_view name) {
  // What the engines put before a short name.
  for (const std::string_view implied : {"localhost/", "docker.io/", "library/"})
    if (name.starts_with(implied)) name.remove_prefix(implied.size());
  if (name.ends_with(":latest")) name.remove_suffix(std::string_view(":latest").size());
  // FNV-1a, since the key is sent and stored, and std::hash may differ between two builds.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char letter : name) hash = (hash ^ letter) * 0x100000001b3;
  return ImageKey{hash};
}

bool can_restore(const CheckpointFacts& target, const CheckpointFacts& source) {
  if (target.platform != source.platform) return false;
  if (target.cpu_flags == source.cpu_flags) return true;
  const auto has = split(target.cpu_flags, ' ');
  const auto needs = split(source.cpu_flags, ' ');
  return std::all_of(needs.begin(), needs.end(), [&](std::string_view flag) {
    return flag.empty() || std::find(has.begin(), has.end(), flag) != has.end();
  });
}

bool Segment::holds(std::string_view address) const {
  in_addr parsed{};
  return ::inet_pton(AF_INET, std::string(address).c_str(), &parsed) == 1 &&
         (ntohl(parsed.s_addr) & mask) == network;
}

bool reads_state(const PowerSwitch& power_switch) {
  if (const auto* commands = std::get_if<CommandSwitch>(&power_switch)) return commands->reads_state;
  return std::holds_alternative<IpmiSwitch>(power_switch) ||
         std::holds_alternative<RedfishSwitch>(power_switch);
}

}  // namespace wattle
