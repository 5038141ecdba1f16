#pragma once

// The site's own commands, and the two ways down. Calls block.

#include <string>
#include <vector>

#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// Unless it exits with 0 in time, the error is `refusal`, with the first line that it printed as the cause.
Result<> run_site_command(const std::vector<std::string>& command, Duration deadline, std::string refusal);

/// Success means that the shutdown has begun.
Result<> shut_down(const platform::AgentConfig::Power& power);
/// It may return before the host sleeps, or after it has woken.
Result<> suspend(const platform::AgentConfig::Power& power);

}  // namespace wattle::agent
