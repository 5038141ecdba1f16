#pragma once

#include "agent/daemon/settings.hpp"

namespace wattle::agent {

enum class ExitCode {
  success = 0,
  failure = 1,
  bad_input = 2,
  begin_anew,  ///< The host has slept. A new process has a new boot, new connections and new baselines.
};

/// Runs the agent until a signal or a suspend stops it.
ExitCode run_agent(const Options& options);

}  // namespace wattle::agent
