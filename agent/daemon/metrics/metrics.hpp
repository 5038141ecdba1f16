#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/daemon/cgroups/limits.hpp"
#include "agent/host/accounting/sampler.hpp"
#include "ebpf/counters.hpp"

namespace wattle::agent {

/// All that the metrics page shows. The loop makes one when a scrape asks, so a series lasts no longer than
/// its container.
struct MetricsSnapshot {
  /// Past this, containers count in the totals only.
  static constexpr std::size_t most_containers = 1'000;

  struct Container {
    std::string name;
    std::string job;  ///< Like `task`, only for those that this agent started.
    std::string task;
    Usage usage;
    std::optional<Joules> energy;
    std::optional<Cores> request;
    std::optional<Cores> limit;
    bool resizable = false;
    std::string id;
    std::optional<Cores> advised;  ///< The limit that wattle would set, in advice mode.
    std::string image;
    std::string compose_project;
    std::optional<NetworkUse> network;
    std::optional<JobKind> kind;  ///< Only for those that wattle resizes, or advises on.
  };

  EnergySource source = EnergySource::model;
  EnergyScope scope = EnergyScope::host;
  bool meter_up = false;
  std::optional<HostEnergy> energy;
  std::uint64_t meter_gaps = 0;
  Rapl::Totals rapl;
  Rapl::Totals rapl_platform;
  std::vector<GpuEnergy> gpus;
  std::optional<FittedCurve> fitted;
  std::vector<Container> containers;
  std::size_t unlisted_containers = 0;
  LimitCounts limits;
  std::optional<ebpf::Drops> bpf;  ///< Absent where eBPF is not loaded.
  bool engine_up = false;
  std::optional<bool> coordinator_up;  ///< Absent if the host has joined no cluster.
};

/// The part of a snapshot that the sampler knows.
MetricsSnapshot snapshot_of(const Sampler& sampler);

/// In Prometheus's text format.
std::string metrics_page(const MetricsSnapshot& snapshot);

}  // namespace wattle::agent
