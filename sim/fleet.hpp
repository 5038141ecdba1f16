#pragma once

// The hosts of a simulation.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/energy.hpp"
#include "core/resources.hpp"

namespace wattle::sim {

/// What a host that is on really draws.
struct PowerModel {
  PowerCurve curve;  ///< All that its agent knows. With `measured`, the nearest fit to that.
  /// At 0, 10, … 100% of its cores, as SPECpower lists them. Memory and network then add nothing.
  std::optional<std::array<Watts, 11>> measured;
  Watts busy_gpu;  ///< What each adds while a task holds it. An idle one is part of the curve.

  static PowerModel from_measurements(const std::array<Watts, 11>& watts);
  [[nodiscard]] Watts at(double cpu_share, double memory_share = 0, double network_share = 0) const;
  bool operator==(const PowerModel&) const = default;
};

struct Transition {
  Duration time{};
  Watts power;

  bool operator==(const Transition&) const = default;
};

struct HostType {
  std::string name;
  Resources capacity;
  PowerModel power;
  Watts asleep;
  Watts off;  ///< The standby draw of its BMC and network card.
  Transition boot;
  Transition shutdown;
  Transition resume;
  Transition suspend;
  std::int32_t gpus_in_outside_use = 0;  ///< Of its capacity, for the whole run.

  [[nodiscard]] std::int32_t free_gpus() const { return capacity.gpus - gpus_in_outside_use; }
  bool operator==(const HostType&) const = default;
};

struct FleetHost {
  std::uint32_t type = 0;  ///< Indexes `Fleet::types`.
  /// Its `network_label`: names with commas between them. Empty reaches every host.
  std::string networks;

  bool operator==(const FleetHost&) const = default;
};

struct Fleet {
  std::vector<HostType> types;
  std::vector<FleetHost> hosts;  ///< A host's place here is its id in a schedule.

  [[nodiscard]] const HostType& type_of(std::size_t host) const { return types[hosts[host].type]; }
  bool operator==(const Fleet&) const = default;
};

/// The host of Shen, Gu et al.: 68 cores and 68 GiB, from 136 W idle to 400 W.
HostType published_host();

}  // namespace wattle::sim
