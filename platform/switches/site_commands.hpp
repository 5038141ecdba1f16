#pragma once

// A site's own commands for switching hosts on. They come from a file, never from a request.

#include <map>
#include <string>
#include <vector>

#include "core/host.hpp"
#include "platform/config/toml_reader.hpp"

namespace wattle::platform {

struct SiteCommands {
  std::vector<std::string> on;
  std::vector<std::string> status;  ///< Optional. It prints "on" or "off".
  Duration timeout = 30s;

  bool operator==(const SiteCommands&) const = default;
};

using SiteSwitches = std::map<std::string, SiteCommands>;

/// Each `[[switch]]`, by its name.
SiteSwitches read_site_switches(const TomlTable& root);
std::string to_toml(const SiteSwitches& switches);

/// The commands that a host's switch names, if they exist and can do all that it expects of them.
Result<SiteCommands> commands_of(const CommandSwitch& chosen, const SiteSwitches& switches);
Result<> validate(const CommandSwitch& chosen);

// These block. The host's name and the argument reach the command in its environment.
Result<> power_on(const CommandSwitch& chosen, const SiteSwitches& switches, const std::string& host);
Result<bool> is_on(const CommandSwitch& chosen, const SiteSwitches& switches, const std::string& host);

}  // namespace wattle::platform
