#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <string>

#include "agent/host/accounting/meter.hpp"
#include "agent/host/accounting/tracker.hpp"
#include "agent/host/frames/network_meter.hpp"

namespace wattle::agent {

/// Reads the counters of the host, its containers and its users, and has the meter price them.
class Sampler {
 public:
  /// Without `bpf`, it works from the cgroups' counters and PSI.
  Sampler(Machine machine, CgroupMounts mounts, Meter meter,
          Result<ebpf::Counters> bpf = fail("eBPF is turned off"));

  /// Before the first sample.
  void set_listener(Tracker::Listener listener) { tracker_.set_listener(std::move(listener)); }
  /// Call `attend` when this is readable, and at `next_look`. It only reads the containers that need it.
  [[nodiscard]] int fd() const { return tracker_.fd(); }
  [[nodiscard]] Time next_look() const { return tracker_.next_look(); }
  void attend(Time now) { tracker_.attend(now); }

  void restore(const SavedFit& saved) { meter_.restore(saved); }
  /// For a meter that has no sensor.
  void predict_by(PowerNetwork network) { network_.emplace(std::move(network), machine_); }
  [[nodiscard]] bool predicts() const { return network_.has_value(); }

  /// All since the last call. The first starts the count.
  Tally sample(Moment now);

  /// Marks a container as this agent's own, which keeps it known until it is released, and adds what an
  /// earlier process has booked to it. Null if its cgroup has not been seen.
  const SampledContainer* claim(const std::string& id, AttemptId attempt, std::optional<Joules> earlier);
  void release(const std::string& id);
  /// From now on their energy is the container's, on top of what an earlier process has booked to it.
  void lend_gpus(const std::string& id, const std::vector<std::string>& gpus, std::optional<Joules> earlier);

  /// A range of `SampledContainer`, in the order of their ids. One that has ended stays for a while.
  [[nodiscard]] auto containers() const { return std::views::values(tracker_.containers()); }
  [[nodiscard]] const SampledContainer* find(const std::string& id) const;
  [[nodiscard]] const Meter& meter() const { return meter_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const CgroupMounts& mounts() const { return tracker_.mounts(); }

  /// Null if it is not loaded, and then `bpf_trouble` says why.
  [[nodiscard]] const ebpf::Counters* bpf() const { return tracker_.bpf(); }
  [[nodiscard]] ebpf::Counters* bpf() { return tracker_.bpf(); }
  [[nodiscard]] const Error& bpf_trouble() const { return bpf_trouble_; }

 private:
  Activity host_activity(Duration span);
  void read_users(Tally& tally);

  Machine machine_;
  Error bpf_trouble_;
  Tracker tracker_;
  Meter meter_;
  std::optional<NetworkMeter> network_;
  std::optional<Moment> sampled_at_;
  std::optional<CoreSeconds> machine_cpu_;
  std::optional<CoreSeconds> share_cpu_;
  std::optional<Bytes> traffic_;
};

}  // namespace wattle::agent
