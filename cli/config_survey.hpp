#pragma once

// Looks on this machine for the files, programs and users that a well-formed configuration names.

#include <string>
#include <vector>

#include "platform/config/agent_config.hpp"
#include "platform/config/ci_config.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/switches/inventory.hpp"

namespace wattle::cli {

struct Survey {
  std::vector<std::string> faults;    ///< A daemon would refuse these on any machine.
  std::vector<std::string> warnings;  ///< The file may be meant for another machine, or another user.
};

Survey survey(const platform::AgentConfig& config);
Survey survey(const platform::CoordinatorConfig& config);
Survey survey(const platform::Inventory& inventory);
Survey survey(const platform::CiConfig& config);

}  // namespace wattle::cli
