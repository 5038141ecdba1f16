#pragma once

// All that is needed to switch a cluster's hosts on without its coordinator. It holds no secrets.

#include <filesystem>
#include <string>
#include <vector>

#include "platform/switches/site_commands.hpp"

namespace wattle::platform {

inline constexpr std::string_view inventory_file_name = "inventory.toml";

struct Inventory {
  struct Host {
    std::string name;
    PowerSwitch power_switch;

    bool operator==(const Host&) const = default;
  };

  std::vector<Host> hosts;
  SiteSwitches site;

  bool operator==(const Inventory&) const = default;
};

std::string to_toml(const Inventory& inventory);

/// Relative paths count from the folder of `path`, which is where the file is. Whether a switch can be used
/// shows only when it is, so that one missing password file keeps no other host off.
Result<Inventory> read_inventory(const TomlFile& file, const std::filesystem::path& path);

/// For root, with a file that the coordinator's user can write: its commands then run as that user, and it
/// can name no password that the coordinator could not have.
void limit_to_rights_of_owner(Inventory& inventory, const std::filesystem::path& path);

}  // namespace wattle::platform
