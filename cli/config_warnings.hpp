#pragma once

// What a sound configuration names but this machine lacks. The file may be meant for another, so these are no
// faults.

#include <string>
#include <vector>

#include "platform/config/agent_config.hpp"
#include "platform/config/ci_config.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/switches/inventory.hpp"

namespace wattle::cli {

std::vector<std::string> warnings_about(const platform::AgentConfig& config);
std::vector<std::string> warnings_about(const platform::CoordinatorConfig& config);
std::vector<std::string> warnings_about(const platform::Inventory& inventory);
std::vector<std::string> warnings_about(const platform::CiConfig& config);

}  // namespace wattle::cli
