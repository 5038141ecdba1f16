#pragma once

#include <filesystem>
#include <optional>

#include "agent/daemon/host.hpp"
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
};

enum class ExitCode {
  success = 0,
  failure = 1,
  bad_input = 2,
  begin_anew,  ///< The host has slept. A new process has a new boot, new connections and new baselines.
};

/// Runs the agent until a signal or a suspend stops it.
ExitCode run_agent(const Options& options);

}  // namespace wattle::agent
