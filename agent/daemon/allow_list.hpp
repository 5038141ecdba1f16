#pragma once

#include "core/job.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// The task as this host may run it, with symbolic links resolved, or why it may not.
Result<TaskSpec> admit(TaskSpec task, const platform::AgentConfig::Allow& allow);

/// For placement: each path as it is configured, and as it is once symbolic links are followed.
AllowList spelled_out(const platform::AgentConfig::Allow& allow);

}  // namespace wattle::agent
