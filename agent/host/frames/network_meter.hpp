#pragma once

#include <memory>

#include "agent/host/frames/frame_reader.hpp"

namespace wattle::models {
class PowerNetwork;
}

namespace wattle::agent {

using PowerNetwork = std::shared_ptr<const models::PowerNetwork>;

/// The one that `meter.gnn` names. Null if it names none.
Result<PowerNetwork> read_power_network(const platform::MeterConfig& config);

/// The curve that a network has kept of the one machine that it was trained on, if this one is as large.
std::optional<PowerCurve> curve_kept_by(const PowerNetwork& network, Cores cores);

/// Stands in for a sensor: has the power network predict what the machine draws.
class NetworkMeter {
 public:
  NetworkMeter(PowerNetwork network, const Machine& machine)
      : network_(std::move(network)), curve_(machine.curve), frames_(machine) {}

  /// Of the time since the last call. Nothing if the CPUs cannot be read.
  std::optional<Watts> predict(Duration span);

 private:
  PowerNetwork network_;
  PowerCurve curve_;
  FrameReader frames_;
};

}  // namespace wattle::agent
