#pragma once

#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

/// Binds the state machine to the store, the sockets and the switches, and runs until SIGTERM or SIGINT.
Result<> run_daemon(const platform::CoordinatorConfig& config);

}  // namespace wattle::coordinator
