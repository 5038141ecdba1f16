#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/host/machine.hpp"
#include "core/host.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

/// What an agent answers for, and what it tells the coordinator of that.
struct Host : Machine {
  std::string kernel_boot;
  HostFacts facts;
};

Result<Host> describe_host(const platform::AgentConfig& config, const KernelRoots& roots);

/// As images spell it: "amd64".
std::string_view own_architecture();
/// Whether this machine runs such an image natively. One that names none passes.
bool runs_architecture(std::string_view architecture);

/// From firmware or a network card, never from the disk: a cloned image must not share it.
std::string hardware_id(const std::filesystem::path& sysfs);

}  // namespace wattle::agent
