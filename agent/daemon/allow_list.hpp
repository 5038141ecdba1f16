#pragma once

#include "core/job.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// The task as this host may run it, with symbolic links resolved, or why it may not.
Result<TaskSpec> admit(TaskSpec task, const platform::AgentConfig::Allow& allow);

}  // namespace wattle::agent
