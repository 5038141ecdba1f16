#include "agent/host/cgroups/cgroups.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "agent/host/cgroups/quota.hpp"
#include "agent/host/counts.hpp"
#include "agent/host/cpu_times.hpp"
#include "platform/releaser.hpp"

namespace wattle::agent {
namespace {

// The path on the line "N:controller,controller:/path". On v2 the list is empty.
std::string group_for(std::string_view membership, std::string_view controller) {
  const std::string wanted = "," + std::string(controller) + ",";
  std::istringstream lines{std::string(membership)};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = "," + line.substr(first + 1, second - first - 1) + ",";
    if (controllers.find(wanted) != std::string::npos) return line.substr(second + 1);
  }
  return {};
}

// The path up to the first part that holds the id. Podman's monitor carries the same id.
std::optional<std::string> up_to_id(const std::string& group, std::string_view id) {
  const std::size_t at = group.find(id);
  if (id.empty() || at == std::string::npos) return std::nullopt;
  if (std::string_view(group).substr(0, at).ends_with("conmon-")) return std::nullopt;
  return group.substr(0, group.find('/', at));
}

std::uint64_t count_in(const std::optional<std::string>& stat, std::string_view key) {
  return stat ? keyed_number(*stat, key).value_or(0) : 0;
}

Duration stalled(std::string_view pressure) { return stalled_time_in(pressure).value_or(Duration{}); }

}  // namespace

std::optional<ContainerGroup> find_container_group(std::string_view membership, std::string_view id,
                                                   bool v2) {
  const auto cpu = up_to_id(group_for(membership, v2 ? "" : "cpu"), id);
  const auto cpuacct = up_to_id(group_for(membership, v2 ? "" : "cpuacct"), id);
  if (!cpu || !cpuacct) return std::nullopt;
  return ContainerGroup{*cpu, *cpuacct, up_to_id(group_for(membership, v2 ? "" : "memory"), id).value_or("")};
}

std::string group_of_parent(std::string_view parent) {
  if (parent.starts_with('/')) return std::string(parent);
  std::string group;
  if (parent.ends_with(".slice"))
    for (std::size_t dash = parent.find('-'); dash != std::string::npos; dash = parent.find('-', dash + 1))
      group += "/" + std::string(parent.substr(0, dash)) + ".slice";
  return group + "/" + std::string(parent);
}

bool is_within(std::string_view group, std::string_view ancestor) {
  return group.starts_with(ancestor) && (group.size() == ancestor.size() || group[ancestor.size()] == '/');
}

std::vector<std::string> subgroups(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, platform::Releaser<::closedir>> listing(::opendir(folder.c_str()));
  for (const dirent* entry = nullptr; listing && (entry = ::readdir(listing.get())) != nullptr;) {
    const std::string_view name = entry->d_name;
    if (entry->d_type == DT_DIR && name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::optional<int> first_process(const CgroupMounts& mounts, std::string_view group) {
  // A container may nest groups without end.
  constexpr std::size_t most_groups = 64;
  std::vector<std::filesystem::path> folders{folder_of(mounts.cpuacct, group)};
  for (std::size_t next = 0; next < std::min(folders.size(), most_groups); ++next) {
    const std::filesystem::path folder = folders[next];
    if (const auto pid = leading_number(read_kernel_file(folder / "cgroup.procs").value_or("")))
      return static_cast<int>(*pid);
    for (const std::string& child : subgroups(folder)) folders.push_back(folder / child);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> inode_of(const CgroupMounts& mounts, std::string_view group) {
  struct stat status {};
  if (::stat(folder_of(mounts.cpu, group).c_str(), &status) != 0) return std::nullopt;
  return status.st_ino;
}

std::optional<Cores> cpu_limit_of(const CgroupMounts& mounts, const std::string& group) {
  std::optional<Cores> tightest;
  for (const std::string& level : {group, group + std::string(crun_child)}) {
    const auto read = [&](const char* file) {
      return read_kernel_file(folder_of(mounts.cpu, level) / file).value_or("");
    };
    const auto quota =
        parse_quota(mounts.v2 ? read("cpu.max") : read("cpu.cfs_quota_us") + " " + read("cpu.cfs_period_us"));
    if (const auto cores = quota.value_or(Quota{}).cores())
      tightest = std::min(*cores, tightest.value_or(*cores));
  }
  return tightest;
}

std::optional<Bytes> memory_in_use(const CgroupMounts& mounts, std::string_view group) {
  const auto folder = folder_of(mounts.memory, group);
  const auto text = read_kernel_file(folder / (mounts.v2 ? "memory.current" : "memory.usage_in_bytes"));
  const auto used = leading_count(text.value_or(""));
  if (!used) return std::nullopt;
  const auto inactive = keyed_number(read_kernel_file(folder / "memory.stat").value_or(""),
                                     mounts.v2 ? "inactive_file" : "total_inactive_file");
  return Bytes{std::max<std::int64_t>(0, *used - inactive.value_or(0))};
}

Bytes disk_traffic(const CgroupMounts& mounts, std::string_view group) {
  if (!mounts.v2) {
    const auto file =
        folder_of(mounts.cpu.parent_path() / "blkio", group) / "blkio.throttle.io_service_bytes";
    return {static_cast<std::int64_t>(count_in(read_kernel_file(file), "Total"))};
  }
  const std::string text = read_kernel_file(folder_of(mounts.unified, group) / "io.stat").value_or("");
  Bytes sum;
  for (const std::string_view key : {" rbytes=", " wbytes="}) {
    for (std::size_t at = text.find(key); at != std::string::npos; at = text.find(key, at + 1))
      add_count(sum, std::string_view(text).substr(at + key.size()));
  }
  return sum;
}

bool ran_out_of_memory(const CgroupMounts& mounts, std::string_view group) {
  const auto file = folder_of(mounts.memory, group) / (mounts.v2 ? "memory.events" : "memory.oom_control");
  return !group.empty() && count_in(read_kernel_file(file), "oom_kill") > 0;
}

CpuCounters::CpuCounters(const CgroupMounts& mounts, const ContainerGroup& group, Pressure pressure)
    : v2_(mounts.v2),
      stat_(folder_of(mounts.cpu, group.cpu) / "cpu.stat"),
      v1_usage_(v2_ ? KernelFile() : KernelFile(folder_of(mounts.cpuacct, group.cpuacct) / "cpuacct.usage")),
      child_stat_(folder_of(mounts.cpu, group.cpu + std::string(crun_child)) / "cpu.stat"),
      pressure_(pressure == Pressure::skip || mounts.unified.empty()
                    ? KernelFile()
                    : KernelFile(folder_of(mounts.unified, group.cpu) / "cpu.pressure")) {}

std::optional<Usage> CpuCounters::read() {
  auto stat = v2_ ? stat_.read() : std::nullopt;
  const auto used =
      v2_ ? keyed_number(stat.value_or(""), "usage_usec") : leading_count(v1_usage_.read().value_or(""));
  if (!used) return std::nullopt;
  const CoreSeconds cpu{static_cast<double>(*used) / (v2_ ? 1e6 : 1e9)};
  // Most containers sleep most of the time, and then one reading tells all.
  if (last_ && last_->cpu == cpu) return last_;

  if (!v2_) stat = stat_.read();
  // Use includes the child's, but throttling is counted only at the level whose limit was hit.
  const auto child = child_stat_.read();
  const auto either = [&](std::string_view key) {
    return std::max(count_in(stat, key), count_in(child, key));
  };
  last_ = {.cpu = cpu,
           .periods = either("nr_periods"),
           .throttled_periods = either("nr_throttled"),
           .waited = stalled(pressure_.read().value_or(""))};
  return last_;
}

}  // namespace wattle::agent
