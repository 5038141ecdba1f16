#include "agent/host/frames/network_meter.hpp"

#include "core/text.hpp"
#include "models/library.hpp"
#include "models/power_network.hpp"
#include "platform/files.hpp"

namespace wattle::agent {

Result<PowerNetwork> read_power_network(const platform::MeterConfig& config) {
  if (!config.gnn) return nullptr;
  if (config.gnn->empty()) return models::PowerNetwork::load(models::embedded_gnn());
  const auto bytes = platform::read_file(*config.gnn, Bytes{models::most_model_bytes});
  if (!bytes) return fail("meter.gnn", describe(bytes.error()));
  return models::PowerNetwork::load(*bytes).map_error([&](const Error& error) {
    return Error{"meter.gnn: cannot use " + printable(config.gnn->native()), describe(error)};
  });
}

std::optional<PowerCurve> curve_kept_by(const PowerNetwork& network, Cores cores) {
  const auto& machine = network->experience().machine;
  return machine && machine->first == cores ? std::optional(machine->second) : std::nullopt;
}

std::optional<Watts> NetworkMeter::predict(Duration span) {
  const Frame frame = frames_.read(span);
  if (!frame[Metric::cpu_busy]) return std::nullopt;
  return network_->predict(std::array{models::graph_of(frame, curve_)}).front().mean;
}

}  // namespace wattle::agent
