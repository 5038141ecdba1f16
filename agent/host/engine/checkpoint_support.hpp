#pragma once

#include "agent/host/engine/engine.hpp"
#include "core/host.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// What this host's checkpoints need of another, or why it can make none. `address` is the host's own. It
/// runs `criu check` and asks the engine, so it takes seconds.
Result<CheckpointFacts> checkpoint_facts(Engine& engine, const platform::AgentConfig::Migration& config,
                                         const std::string& address, const std::filesystem::path& procfs);

/// What two hosts must have in common to pass a checkpoint. `page` is the size of the kernel's pages.
std::string checkpoint_platform(const PodmanInfo& podman, Bytes page);

/// The CPU's flags in order, less those that only the kernel uses.
std::string program_cpu_flags(const std::filesystem::path& procfs);

}  // namespace wattle::agent
