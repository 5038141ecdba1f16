// A host's facts and energy, to and from protobuf's classes.

#include <algorithm>
#include <utility>

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t longest_cpu_flags = 8192;

void put(const AllowList& allowed, pb::AllowList& out) {
  out.mutable_mounts()->Add(allowed.mounts.begin(), allowed.mounts.end());
  out.mutable_devices()->Add(allowed.devices.begin(), allowed.devices.end());
  for (const PortRange& range : allowed.ports) {
    pb::PortRange& added = *out.add_ports();
    added.set_first(range.first);
    added.set_last(range.last);
  }
  out.set_only_listed_users(allowed.users.has_value());
  if (allowed.users) out.mutable_users()->Add(allowed.users->begin(), allowed.users->end());
}

AllowList get(const pb::AllowList& in, Inspector& check) {
  AllowList allowed{.mounts = {in.mounts().begin(), in.mounts().end()},
                    .devices = {in.devices().begin(), in.devices().end()}};
  for (const pb::PortRange& range : in.ports())
    allowed.ports.push_back({check.port(range.first()), check.port(range.last())});
  if (in.only_listed_users()) allowed.users.emplace(in.users().begin(), in.users().end());
  return allowed;
}

void put(const PowerCurve& curve, pb::PowerCurve& out) {
  out.set_idle_watts(curve.idle.value);
  out.set_cpu_watts(curve.cpu.value);
  out.set_cpu_squared_watts(curve.cpu_squared.value);
  out.set_memory_watts(curve.memory.value);
  out.set_network_watts(curve.network.value);
}

PowerCurve get(const pb::PowerCurve& in, Inspector& check) {
  constexpr double most_watts = 1e9;
  const auto watts = [&](double value, double least) {
    return Watts{check.within(value, least, most_watts, "power curve")};
  };
  // A fitted curve may bend either way, so one of its CPU terms can be negative.
  return {.idle = watts(in.idle_watts(), 0),
          .cpu = watts(in.cpu_watts(), -most_watts),
          .cpu_squared = watts(in.cpu_squared_watts(), -most_watts),
          .memory = watts(in.memory_watts(), 0),
          .network = watts(in.network_watts(), 0)};
}

FittedCurve get(const pb::FittedCurve& in, Inspector& check) {
  return {.curve = get(in.curve(), check),
          .source = check.up_to(EnergySource::url, in.source(), "source of energy"),
          .scope = check.up_to(EnergyScope::cpu, in.scope(), "scope of energy")};
}

}  // namespace

void put(const HostFacts& facts, pb::HostFacts& out) {
  out.set_hardware_id(facts.hardware_id);
  out.set_kernel_boot(facts.kernel_boot);
  out.set_address(facts.address);
  out.set_millicores(facts.capacity.cores.value);
  out.set_memory_bytes(facts.capacity.memory.value);
  out.set_bits_per_second(facts.capacity.bandwidth.value);
  put(facts.labels, *out.mutable_labels());
  put(facts.curve, *out.mutable_curve());
  if (facts.fitted) {
    pb::FittedCurve& fitted = *out.mutable_fitted();
    put(facts.fitted->curve, *fitted.mutable_curve());
    fitted.set_source(static_cast<pb::EnergySource>(facts.fitted->source));
    fitted.set_scope(static_cast<pb::EnergyScope>(facts.fitted->scope));
  }
  out.set_can_shut_down(facts.can_shut_down);
  out.set_can_sleep(facts.can_sleep);
  out.set_can_hand_over(facts.can_hand_over);
  if (facts.checkpoints) {
    pb::CheckpointFacts& checkpoints = *out.mutable_checkpoints();
    checkpoints.set_platform(facts.checkpoints->platform);
    checkpoints.set_cpu_flags(facts.checkpoints->cpu_flags);
    checkpoints.set_endpoint(facts.checkpoints->endpoint);
  }
  for (const Segment& segment : facts.segments) {
    pb::Segment& added = *out.add_segments();
    added.set_network(segment.network);
    added.set_mask(segment.mask);
  }
  put(facts.allowed, *out.mutable_allowed());
  out.set_gpus(facts.capacity.gpus);
  out.set_task_format(facts.task_format);
  out.set_architecture(facts.architecture);
  for (const ImageKey image : facts.images) out.add_images(number(image));
}

HostFacts get(const pb::HostFacts& in, Inspector& check) {
  HostFacts facts{.hardware_id = check.word(in.hardware_id(), "hardware id"),
                  .kernel_boot = check.word(in.kernel_boot(), "boot id"),
                  .address = check.word(in.address(), "address"),
                  .capacity = {check.cores(in.millicores()), check.memory(in.memory_bytes()),
                               check.rate(in.bits_per_second()), check.gpus(in.gpus())},
                  .labels = get(in.labels(), check),
                  .curve = get(in.curve(), check),
                  .fitted = in.has_fitted() ? std::optional(get(in.fitted(), check)) : std::nullopt,
                  .can_shut_down = in.can_shut_down(),
                  .can_sleep = in.can_sleep(),
                  .can_hand_over = in.can_hand_over(),
                  .allowed = get(in.allowed(), check),
                  .task_format = in.task_format(),
                  .architecture = check.word(in.architecture(), "architecture")};
  check.require(
      std::cmp_less_equal(in.images_size(), most_images_reported) && std::ranges::is_sorted(in.images()),
      "list of images");
  for (const std::uint64_t image : in.images()) facts.images.push_back(ImageKey{image});
  if (in.has_checkpoints()) {
    const pb::CheckpointFacts& checkpoints = in.checkpoints();
    check.require(checkpoints.cpu_flags().size() <= longest_cpu_flags, "list of CPU flags");
    facts.checkpoints = {check.word(checkpoints.platform(), "platform"),
                         check.verbatim(checkpoints.cpu_flags()),
                         check.word(checkpoints.endpoint(), "address")};
  }
  for (const pb::Segment& segment : in.segments())
    facts.segments.push_back({segment.network(), segment.mask()});
  return facts;
}

void put(const HostEnergy& energy, pb::HostEnergy& out) {
  out.set_source(static_cast<pb::EnergySource>(energy.source));
  out.set_scope(static_cast<pb::EnergyScope>(energy.scope));
  out.set_container_joules(energy.containers.value);
  out.set_system_joules(energy.system.value);
  out.set_idle_joules(energy.idle.value);
  out.set_metered_us(energy.metered.count());
}

HostEnergy get(const pb::HostEnergy& in, Inspector& check) {
  return {.source = check.up_to(EnergySource::url, in.source(), "source of energy"),
          .scope = check.up_to(EnergyScope::cpu, in.scope(), "scope of energy"),
          .containers = {check.counter(in.container_joules())},
          .system = {check.counter(in.system_joules())},
          .idle = {check.counter(in.idle_joules())},
          .metered = check.span(in.metered_us())};
}

}  // namespace wattle::platform
