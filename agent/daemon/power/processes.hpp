#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::agent {

struct Process {
  int pid = 0;
  int parent = 0;
  std::string name;  ///< The kernel keeps 15 bytes of it.
  std::uint32_t uid = 0;
  std::optional<std::uint32_t> login_uid;  ///< Of the login that it stems from; sudo does not change it.
  bool on_terminal = false;                ///< A pseudo-terminal, as ssh makes, controls it.
  std::int64_t started = 0;                ///< In ticks since the boot.
  std::vector<std::string> groups;         ///< Its cgroups, each once.
};

/// The living ones, oldest first, without the kernel's threads, and without `self` and all that stems from
/// it. With a `group`, only those within it. It fails if some are hidden.
Result<std::vector<Process>> list_processes(const std::filesystem::path& procfs, const std::string& group,
                                            int self);

/// The id of the container that it runs in, or its name if LXC or systemd-nspawn runs it.
std::optional<std::string> container_of(const Process& process);

}  // namespace wattle::agent
