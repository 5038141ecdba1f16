#include "agent/host/accounting/open.hpp"

#include <fmt/core.h>

namespace wattle::agent {

Sampler open_sampler(const platform::AgentConfig& config, const Machine& given, const CgroupMounts& mounts,
                     const PowerNetwork& network, Sensors::Preference preference) {
  auto bpf = config.ebpf ? ebpf::Counters::load({.cgroup_v2 = mounts.v2})
                         : fail("eBPF is turned off in the configuration");
  Machine machine = given;
  std::optional<PowerCurve> known = config.meter.curve;
  if (network && !known) known = curve_kept_by(network, machine.machine_cores);
  machine.curve = known.value_or(machine.curve);
  Meter meter(
      {machine.size.cores, machine.machine_cores, machine.curve, known.has_value()},
      Sensors::open(config.meter, machine.roots, config.confined() ? Sensors::Preference::none : preference,
                    config.host.gpus.value_or(std::vector<std::string>{})));
  Sampler sampler(std::move(machine), mounts, std::move(meter), std::move(bpf));
  if (network && sampler.meter().source() == EnergySource::model) sampler.predict_by(network);
  return sampler;
}

std::string describe_origin(const Sampler& sampler) {
  const Meter& meter = sampler.meter();
  if (meter.source() != EnergySource::model) return "measured by " + meter.sensors().description();
  const PowerCurve& curve = sampler.machine().curve;
  return fmt::format("estimated {}from {} power curve: {:.0f} W idle, {:.0f} W with all cores busy",
                     sampler.predicts() ? "by the power network " : "",
                     meter.idle_basis() == IdleBasis::configured ? "the configured" : "a default",
                     curve.at(0).value, curve.at(1).value);
}

}  // namespace wattle::agent
