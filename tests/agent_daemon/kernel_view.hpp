#pragma once

#include <fstream>

#include "tests/agent_daemon/rig.hpp"

namespace wattle::test {

/// Reads the kernel's own files, by a way of its own: nothing of the agent's is linked in.
class KernelView {
 public:
  static constexpr Cores unlimited = 1000_cores;

  KernelView(const AgentRig& rig, const std::string& container) {
    std::ifstream groups("/proc/" + rig.engine({"inspect", "--format={{.State.Pid}}", container}) +
                         "/cgroup");
    for (std::string line; std::getline(groups, line);) {
      const bool cpu = contains(line, ":cpu:") || contains(line, ":cpu,");
      if (v2 ? line.starts_with("0::") : cpu) group_ = line.substr(line.find(":/") + 1);
    }
    REQUIRE(!group_.empty());
  }

  /// The tightest on the way up from the container's processes, as far as the container reaches.
  [[nodiscard]] Cores limit() const { return tightest().first; }

  void write_limit(Cores limit) const { std::ofstream(tightest().second) << limit.value * 100; }

  [[nodiscard]] CoreSeconds used() const {
    std::ifstream file(v2 ? "/sys/fs/cgroup" + group_ + "/cpu.stat"
                          : "/sys/fs/cgroup/cpuacct" + group_ + "/cpuacct.usage");
    std::string key;
    double count = 0;
    if (v2) file >> key;
    REQUIRE(static_cast<bool>(file >> count));
    return {count / (v2 ? 1e6 : 1e9)};
  }

  const bool v2 = std::filesystem::exists("/sys/fs/cgroup/cgroup.controllers");

 private:
  [[nodiscard]] std::pair<Cores, std::filesystem::path> tightest() const {
    std::pair<Cores, std::filesystem::path> found{unlimited, {}};
    const std::filesystem::path leaf = (v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu") + group_;
    for (const std::filesystem::path& folder :
         {leaf, leaf.filename() == "container" ? leaf.parent_path() : leaf}) {
      const std::filesystem::path file = folder / (v2 ? "cpu.max" : "cpu.cfs_quota_us");
      std::int64_t quota = 0;
      if (std::ifstream(file) >> quota && quota > 0) found = std::min(found, {Cores{quota / 100}, file});
    }
    return found;
  }

  std::string group_;
};

}  // namespace wattle::test
