#pragma once

// What should keep the host on, a sentence for each reason. What cannot be checked is a reason too. Calls
// block.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/daemon/engine/survey.hpp"
#include "agent/daemon/power/processes.hpp"
#include "agent/logic/effects.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// The containers of any engine whose names are known, by id.
using ContainerNames = std::map<std::string, std::string>;

/// All of them. The slow checks come first, so that what can change in a moment is seen last.
std::vector<std::string> find_objections(const platform::AgentConfig& config, const Machine& machine,
                                         const CheckShutdown& check, const ContainerNames& names,
                                         const std::function<EngineResult<Survey>()>& ask_engine);

/// `processes` show the containers that the engine does not know.
std::vector<std::string> container_objections(const std::vector<std::string>& ignored,
                                              const EngineResult<Survey>& survey,
                                              const std::vector<Process>& processes,
                                              const ContainerNames& names);

}  // namespace wattle::agent
