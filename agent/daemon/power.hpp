#pragma once

// The host's last word before a shutdown, and the shutdown itself. Calls block.

#include <string>
#include <vector>

#include "agent/daemon/engine/survey.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// A sentence for each reason to stay on, but for containers. What cannot be checked is a reason too.
std::vector<std::string> host_objections(const platform::AgentConfig& config);
std::vector<std::string> container_objections(const platform::AgentConfig& config,
                                              const EngineResult<Survey>& survey);

/// Success means that the shutdown has begun.
Result<> shut_down(const platform::AgentConfig::Power& power);

}  // namespace wattle::agent
