#pragma once

// What the operator has chosen: the configuration, with the command line on top, and the files that it names.

#include <filesystem>
#include <optional>

#include "agent/daemon/host.hpp"
#include "agent/host/frames/network_meter.hpp"
#include "models/weights.hpp"
#include "platform/transport/address.hpp"

namespace wattle::agent {

/// The command line. It overrides the configuration file.
struct Options {
  std::optional<std::filesystem::path> config_file;
  std::optional<std::filesystem::path> state_folder;
  std::optional<platform::Address> metrics;
  KernelRoots roots;
  bool advise = false;
  bool restore_limits = false;
  bool check = false;
};

struct Settings {
  platform::AgentConfig config;  ///< Its `state_dir` is set.
  Host host;
  models::Weights weights;
  PowerNetwork power_network;
};

Result<platform::AgentConfig> read_config(const Options& options);
Result<Settings> settings_for(platform::AgentConfig config, const KernelRoots& roots);

/// The keys and tables that differ, and that a running agent cannot follow.
std::vector<std::string_view> needing_restart(const platform::AgentConfig& running,
                                              const platform::AgentConfig& wanted);

}  // namespace wattle::agent
