#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/host.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

struct KernelRoots {
  std::filesystem::path sysfs = "/sys";
  std::filesystem::path procfs = "/proc";
};

/// What an agent answers for: the machine, or its share of it.
struct Host {
  KernelRoots roots;
  Cores machine_cores;
  Resources size;     ///< What its meter covers, with the reserve.
  std::string group;  ///< That confines it; empty if none does.
  std::string kernel_boot;
  HostFacts facts;
};

Result<Host> describe_host(const platform::AgentConfig& config, const KernelRoots& roots);

/// From firmware or a network card, never from the disk: a cloned image must not share it.
std::string hardware_id(const std::filesystem::path& sysfs);

// Counters since the machine started.
std::optional<CoreSeconds> machine_cpu_time(const std::filesystem::path& procfs);
/// Over all network cards, in the busier direction.
Bytes machine_traffic(const std::filesystem::path& sysfs);

std::optional<Bytes> machine_memory_in_use(const std::filesystem::path& procfs);

}  // namespace wattle::agent
