#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/daemon/cgroups/cgroups.hpp"
#include "agent/daemon/host.hpp"
#include "agent/daemon/meter/meter.hpp"

namespace wattle::agent {

struct RunningContainer {
  std::string id;
  std::string name;
  int pid = 0;
  std::optional<AttemptId> attempt;  ///< Absent if this agent did not start it.
};

struct SampledContainer {
  RunningContainer container;
  ContainerGroup group;
  Usage usage;
  std::optional<Joules> energy;
  /// Readable once its main process has ended, which is the last chance to read its group.
  platform::Fd exit_signal;
  std::optional<CpuCounters> counters;  ///< Absent once it has ended.
  Cores recent_use;
  bool out_of_memory = false;  ///< Known once it has ended, if its group outlasted it.
};

/// Reads the counters of the host and its containers, and has the meter price them.
class Sampler {
 public:
  Sampler(Host host, CgroupMounts mounts, Meter meter, Moment now);

  enum class Since { its_start, now };
  /// Counts the container's energy on top of `earlier`. Null if its cgroup is not found.
  const SampledContainer* add(const RunningContainer& container, Since since, std::optional<Joules> earlier);
  void remove(const std::string& id) { containers_.erase(id); }
  /// Call it when an `exit_signal` is readable, and then `sample`.
  void note_exit(const std::string& id) { exited_.insert(id); }

  void sample(Moment now);

  /// By id.
  [[nodiscard]] const std::map<std::string, SampledContainer>& containers() const { return containers_; }
  [[nodiscard]] const Meter& meter() const { return meter_; }

 private:
  CoreSeconds read(SampledContainer& sampled, Duration span);
  Activity host_activity(Duration span);

  Host host_;
  CgroupMounts mounts_;
  Meter meter_;
  std::map<std::string, SampledContainer> containers_;
  std::set<std::string> exited_;
  Time sampled_at_;
  std::optional<CoreSeconds> machine_cpu_;
  std::optional<CoreSeconds> share_cpu_;
  std::optional<Bytes> traffic_;
};

}  // namespace wattle::agent
