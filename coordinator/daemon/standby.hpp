#pragma once

#include "platform/config/coordinator_config.hpp"
#include "platform/signals.hpp"
#include "platform/sql/postgres.hpp"

namespace wattle::coordinator {

/// Waits for the lead of a shared store, through any outage of it, and meanwhile tells the `wattle` command
/// why it does nothing. Gives nothing if it is told to stop.
Result<std::optional<platform::Lead>> stand_by(const platform::CoordinatorConfig& config,
                                               const platform::Signals& signals);

}  // namespace wattle::coordinator
