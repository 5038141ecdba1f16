#pragma once

// A group is named by its path below the mount, as /proc/PID/cgroup gives it: "/machine.slice/x.scope".

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/host/kernel_file.hpp"
#include "agent/logic/scaling/tracked_container.hpp"
#include "core/error.hpp"

namespace wattle::agent {

/// On cgroup v2 they are all one. A hybrid host counts as v1.
struct CgroupMounts {
  bool v2 = false;
  std::filesystem::path cpu;
  std::filesystem::path cpuacct;
  std::filesystem::path memory;
  std::filesystem::path unified;  ///< The v2 tree, which a hybrid host has too; empty if there is none.
};

inline std::filesystem::path folder_of(const std::filesystem::path& mount, std::string_view group) {
  return mount / std::filesystem::path(group).relative_path();
}

struct ContainerGroup {
  std::string cpu;
  std::string cpuacct;
  std::string memory;  ///< Empty if it has none.
};

/// The group of the container `id`, from the /proc/PID/cgroup of one of its processes.
std::optional<ContainerGroup> find_container_group(std::string_view membership, std::string_view id, bool v2);

/// The group that an engine's "cgroup parent" stands for: "a-b.slice" is "/a.slice/a-b.slice".
std::string group_of_parent(std::string_view parent);
bool is_within(std::string_view group, std::string_view ancestor);

/// The names of the groups right below this folder.
std::vector<std::string> subgroups(const std::filesystem::path& folder);
/// One of the processes in the group or below it. It is 0 if it is outside our PID namespace.
std::optional<int> first_process(const CgroupMounts& mounts, std::string_view group);

/// Tells a group from a later one at the same path. Absent if it is gone.
std::optional<std::uint64_t> inode_of(const CgroupMounts& mounts, std::string_view group);
/// The tighter of the group's CPU limit and its crun child's. Absent if there is none.
std::optional<Cores> cpu_limit_of(const CgroupMounts& mounts, const std::string& group);
/// The group's working set.
std::optional<Bytes> memory_in_use(const CgroupMounts& mounts, std::string_view group);
/// Read and written since the group was made. None where its I/O is not accounted.
Bytes disk_traffic(const CgroupMounts& mounts, std::string_view group);

/// Whether the kernel has killed a process of the group for lack of memory.
bool ran_out_of_memory(const CgroupMounts& mounts, std::string_view group);

/// A container's CPU counters, through descriptors that stay open, and so never follow a path to a new group.
class CpuCounters {
 public:
  enum class Pressure { skip, read };

  CpuCounters(const CgroupMounts& mounts, const ContainerGroup& group, Pressure pressure = Pressure::skip);

  /// Nothing once the group is gone. `waited` is from PSI, where the kernel has that.
  [[nodiscard]] std::optional<Usage> read();

 private:
  bool v2_;
  KernelFile stat_;
  KernelFile v1_usage_;
  KernelFile child_stat_;
  KernelFile pressure_;
  std::optional<Usage> last_;
};

/// crun keeps a container's processes, and its limit, in a child group of this name.
inline constexpr std::string_view crun_child = "/container";

}  // namespace wattle::agent
