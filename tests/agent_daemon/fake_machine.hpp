#pragma once

#include <fmt/core.h>

#include <string>

#include "agent/daemon/meter/sampler.hpp"
#include "tests/agent_daemon/powercap.hpp"

namespace wattle::test {

/// /proc and a cgroup v2 tree. One core-second costs one joule.
struct FakeMachine {
  /// Above any real one, so that it stands for no process.
  static constexpr int first_pid = 5'000'000;

  static std::string id(int number) { return fmt::format("{:064x}", number + 0xc0ffee); }
  static std::string group(int number) { return fmt::format("/system.slice/docker-{}.scope", id(number)); }

  [[nodiscard]] agent::RunningContainer start(int number) const {
    root.write(fmt::format("proc/{}/cgroup", first_pid + number), "0::" + group(number) + "\n");
    use(number, 0);
    return {id(number), fmt::format("task-{}", number), first_pid + number};
  }
  void use(int number, double seconds) const {
    root.write("cgroup" + group(number) + "/cpu.stat", fmt::format("usage_usec {:.0f}\n", seconds * 1e6));
  }
  /// The descriptors of a removed group give errors, not its last figures.
  void vanish(int number) const {
    root.write("cgroup" + group(number) + "/cpu.stat", "");
    std::filesystem::remove_all(root / ("cgroup" + group(number)));
  }

  TempDir root;
  agent::CgroupMounts mounts{true, root / "cgroup", root / "cgroup", root / "cgroup"};
  agent::Host host{.roots = {root / "sys", root / "proc"}};
  agent::Sampler sampler{host, mounts, agent::Meter({16_cores, 16_cores, {.idle = {50}, .cpu = {16}}}, {}),
                         at(0s)};
};

}  // namespace wattle::test
