#pragma once

// What the commands that look at this host share. They need no daemon and no configuration.

#include <filesystem>
#include <optional>
#include <string>

#include "agent/host/frames/network_meter.hpp"
#include "agent/host/roots.hpp"
#include "cli/options.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::cli {

struct LocalFlags {
  std::string config;
  std::string sysfs;
  std::string procfs;
  std::string engine;
  std::string source;

  bool operator==(const LocalFlags&) const = default;
};

void add_local_flags(Options& command, LocalFlags& flags);

struct LocalSetup {
  platform::AgentConfig config;  ///< With the flags on top.
  agent::KernelRoots roots;
  std::optional<std::filesystem::path> config_file;  ///< That was read.
  agent::PowerNetwork power_network;
};

/// Reads the agent's configuration, if there is one that this user may read.
Fallible<LocalSetup> read_local_setup(const LocalFlags& flags);

}  // namespace wattle::cli
