#pragma once

#include <functional>

#include "coordinator/daemon/loaded_config.hpp"

namespace wattle::coordinator {

/// Reads the configuration afresh, at SIGHUP.
using ConfigReader = std::function<Result<LoadedConfig>()>;

/// Binds the state machine to the store, the sockets and the switches, and runs until SIGTERM or SIGINT,
/// when it ends the process. It returns success only if it has lost the lead of a shared store.
Result<> run_daemon(const LoadedConfig& loaded, const ConfigReader& reread);

}  // namespace wattle::coordinator
