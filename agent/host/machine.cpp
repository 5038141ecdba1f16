#include "agent/host/machine.hpp"

#include <unistd.h>

#include <algorithm>

#include "agent/host/cgroups/cgroups.hpp"
#include "agent/host/counts.hpp"
#include "agent/host/cpu_times.hpp"
#include "agent/host/kernel_file.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

std::optional<Bytes> meminfo(const fs::path& procfs, std::string_view key) {
  const auto kibibytes = keyed_number(read_kernel_file(procfs / "meminfo").value_or(""), key);
  if (!kibibytes || *kibibytes > highest_count / 1024) return std::nullopt;
  return Bytes{*kibibytes * 1024};
}

}  // namespace

Machine describe_machine(const platform::AgentConfig& config, const KernelRoots& roots) {
  const Bytes installed =
      meminfo(roots.procfs, "MemTotal:").value_or(Bytes{::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)});
  const Cores cores{::sysconf(_SC_NPROCESSORS_ONLN) * one_core.value};
  Machine machine{.roots = roots,
                  .machine_cores = cores,
                  .machine_memory = installed,
                  .size = {cores, installed, config.host.bandwidth}};
  if (config.confined()) {
    machine.size.cores = config.host.cores.value_or(cores);
    machine.size.memory = config.host.memory.value_or(installed);
    machine.group = group_of_parent(config.host.cgroup_parent);
  }
  machine.curve = config.meter.curve.value_or(default_power_curve(machine.size.cores));
  return machine;
}

PowerCurve default_power_curve(Cores cores) {
  return {.idle = Watts{20} + Watts{2} * core_count(cores), .cpu = Watts{5} * core_count(cores)};
}

std::set<fs::path> network_cards(const fs::path& sysfs) {
  std::set<fs::path> cards;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(sysfs / "class/net", ignored))
    if (fs::exists(entry.path() / "device", ignored)) cards.insert(entry.path());
  return cards;
}

std::optional<CoreSeconds> machine_cpu_time(const fs::path& procfs) {
  const auto times = cpu_times_in(read_kernel_file(procfs / "stat").value_or(""));
  return times && times->of_all_cpus ? std::optional(CoreSeconds{times->busy}) : std::nullopt;
}

Bytes machine_traffic(const fs::path& sysfs) {
  Bytes received;
  Bytes sent;
  for (const fs::path& card : network_cards(sysfs)) {
    add_count(received, read_kernel_file(card / "statistics/rx_bytes").value_or(""));
    add_count(sent, read_kernel_file(card / "statistics/tx_bytes").value_or(""));
  }
  return std::max(received, sent);
}

std::optional<Bytes> machine_memory_in_use(const fs::path& procfs) {
  const auto total = meminfo(procfs, "MemTotal:");
  const auto available = meminfo(procfs, "MemAvailable:");
  if (!total || !available) return std::nullopt;
  return *total - *available;
}

}  // namespace wattle::agent
