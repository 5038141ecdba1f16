#pragma once

// What `wattle doctor` looks at. No check changes anything.

#include <filesystem>
#include <string>
#include <vector>

#include "agent/host/cgroups/cgroups.hpp"
#include "agent/host/sensors/inventory.hpp"
#include "cli/audit/local_options.hpp"

namespace wattle::cli {

struct Finding {
  enum class Status {
    ok,
    note,     ///< Something optional is missing.
    warning,  ///< Figures or names are worse than they could be here.
    failure,  ///< Energy cannot be counted, or something that was configured does not work.
  };

  std::string check;
  Status status = Status::ok;
  std::string text;
  std::string fix;

  static Finding of(std::string check, Status status, const Error& error) {
    return {std::move(check), status, describe({error.what, error.cause}), error.cure};
  }
};

using Findings = std::vector<Finding>;

/// As the agent would see it.
agent::Inventory take_inventory(const LocalSetup& setup);
Findings check_meter(const LocalSetup& setup);

Findings check_cgroups(const agent::CgroupMounts& mounts);
Finding check_ebpf(const agent::CgroupMounts& mounts);
Finding check_pressure(const agent::CgroupMounts& mounts, const std::filesystem::path& procfs);

/// The engines, and then their containers against the cgroups.
Findings check_engines(const platform::AgentConfig& config, const agent::CgroupMounts& mounts);

Finding check_checkpoints(const LocalSetup& setup);
/// Whether a host that has joined a cluster still reaches its coordinator, and is known there.
Finding check_cluster(const platform::AgentConfig& config);

Finding check_logind(const platform::AgentConfig& config);
Findings check_wake_on_lan(const LocalSetup& setup);

}  // namespace wattle::cli
