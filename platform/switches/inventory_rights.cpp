#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "platform/process.hpp"
#include "platform/switches/inventory.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words as_user(const struct stat& owner, const Words& command) {
  if (command.empty()) return {};
  Words words{"setpriv", fmt::format("--reuid={}", owner.st_uid), fmt::format("--regid={}", owner.st_gid),
              "--init-groups", "--"};
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::string* password_file_of(PowerSwitch& power_switch) {
  if (auto* bmc = std::get_if<IpmiSwitch>(&power_switch)) return &bmc->password_file;
  if (auto* bmc = std::get_if<RedfishSwitch>(&power_switch)) return &bmc->password_file;
  return nullptr;
}

bool may_use(const struct stat& owner, const fs::path& password_file) {
  if (password_file == password_file.lexically_normal() && password_file.native().starts_with("/etc/wattle/"))
    return true;
  const auto tried = run({.argv = as_user(owner, {"test", "-r", password_file})});
  return tried && tried->succeeded();
}

}  // namespace

void limit_to_rights_of_owner(Inventory& inventory, const fs::path& path) {
  // The folder's owner, since that user could put a link to one of root's files in it.
  struct stat owner {};
  if (::geteuid() != 0 || ::stat(path.parent_path().c_str(), &owner) != 0 || owner.st_uid == 0) return;
  for (auto& [name, commands] : inventory.site) {
    commands.on = as_user(owner, commands.on);
    commands.status = as_user(owner, commands.status);
  }
  std::map<std::string, bool> usable;
  for (Inventory::Host& host : inventory.hosts) {
    std::string* file = password_file_of(host.power_switch);
    if (file == nullptr) continue;
    if (!usable.contains(*file)) usable[*file] = may_use(owner, *file);
    // What is no full path is refused when the switch is used, so the other hosts still wake.
    if (!usable[*file]) *file = fmt::format("(beyond the coordinator's reach) {}", *file);
  }
}

}  // namespace wattle::platform
