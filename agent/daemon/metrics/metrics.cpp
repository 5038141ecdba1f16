#include "agent/daemon/metrics/metrics.hpp"

#include <set>

#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/metrics/energy.hpp"

namespace wattle::agent {
namespace {

using platform::MetricLabels;
using platform::MetricsPage;

// Labels and images are their users' text, of any length.
constexpr std::size_t most_label_bytes = 256;

std::string label_of(const std::string& text) {
  return text.size() <= most_label_bytes ? text : shortened(text, most_label_bytes);
}

std::string_view name_of_kind(std::optional<JobKind> kind) {
  if (!kind) return {};
  return *kind == JobKind::service ? "service" : "batch";
}

void add_energy(MetricsPage& page, const MetricsSnapshot& snapshot, const MetricLabels& origin) {
  page.add("wattle_meter_up", "Whether the source of energy figures can be read.", origin, snapshot.meter_up);
  page.add("wattle_meter_gaps_total", "Intervals whose energy is unknown, as after a suspend.", {},
           snapshot.meter_gaps);
  if (const auto& energy = snapshot.energy) {
    for (const auto& [part, joules] : platform::parts_of(*energy))
      page.add("wattle_energy_joules_total", "The host's energy. The parts add up to the whole.",
               MetricLabels{{"part", part}}.with(origin), joules.value);
    page.add("wattle_metered_seconds_total", "The time that the energy figures cover.", {},
             to_seconds(energy->metered));
  }
  for (const auto& [zone, joules] : snapshot.rapl)
    page.add("wattle_rapl_joules_total", "The machine's RAPL zones that do not overlap.",
             {{"zone", zone.first}, {"domain", zone.second}}, joules.value);
  for (const auto& [zone, joules] : snapshot.rapl_platform)
    page.add("wattle_rapl_platform_joules_total", "RAPL's psys, which overlaps the other zones.",
             {{"zone", zone.first}}, joules.value);
  for (const GpuEnergy& gpu : snapshot.gpus)
    page.add("wattle_gpu_energy_joules_total", "A GPU's energy, which a meter of the whole host includes.",
             {{"gpu", gpu.id}, {"model", gpu.name}}, gpu.energy.value);
  if (const auto& fitted = snapshot.fitted) {
    for (const auto& [load, share] : platform::curve_loads)
      page.add("wattle_fitted_power_watts", "The fitted curve, at this share of the cores.",
               platform::origin_labels(fitted->source, fitted->scope).with({{"load", load}}),
               fitted->curve.at(share).value);
  }
}

void add_limits(MetricsPage& page, const LimitCounts& limits) {
  page.add("wattle_resizes_total", "Limits that were written and read back.", {}, limits.resizes);
  page.add("wattle_limit_drifts_total", "Limits that fell back to an old value.", {}, limits.drifts);
  page.add("wattle_limit_owner_changes_total", "Limits that someone else set.", {}, limits.owner_changes);
  page.add("wattle_limit_failures_total", "Limits that could not be written.", {}, limits.failures);
}

void add_bpf(MetricsPage& page, const std::optional<ebpf::Drops>& drops) {
  page.add("wattle_ebpf_up", "Whether the eBPF programs are loaded.", {}, drops.has_value());
  if (!drops) return;
  page.add("wattle_ebpf_dropped_groups_total", "Containers that found no room in its maps.", {},
           drops->groups);
  page.add("wattle_ebpf_dropped_packets_total", "Packets left out of the traffic between containers.", {},
           drops->packets);
}

void add_container(MetricsPage& page, const MetricsSnapshot::Container& container,
                   const MetricLabels& origin) {
  // Prometheus keeps the label "job" for itself.
  const MetricLabels labels{
      {"container", container.name}, {"job_name", container.job}, {"task", container.task}};
  const Usage& usage = container.usage;
  page.add("wattle_container_info", "Always 1.",
           labels.with({{"image", container.image},
                        {"compose_project", container.compose_project},
                        {"kind", name_of_kind(container.kind)}}),
           1);
  page.add("wattle_container_cpu_seconds_total", "CPU time used.", labels, usage.cpu.value);
  page.add("wattle_container_cpu_periods_total", "Quota periods in which it ran.", labels, usage.periods);
  page.add("wattle_container_cpu_throttled_periods_total", "Quota periods in which it hit its limit.", labels,
           usage.throttled_periods);
  // It stays 0 where the kernel does not tell.
  if (usage.waited > Duration::zero())
    page.add("wattle_container_cpu_wait_seconds_total", "Time that its threads were ready and did not run.",
             labels, to_seconds(usage.waited));
  if (container.energy)
    page.add("wattle_container_energy_joules_total", "Its share, by CPU time, of the energy above idle.",
             labels.with(origin), container.energy->value);
  if (const auto& network = container.network) {
    page.add("wattle_container_network_receive_bytes_total", "Bytes received.", labels,
             network->received.value);
    page.add("wattle_container_network_transmit_bytes_total", "Bytes sent.", labels, network->sent.value);
  }
  if (container.request)
    page.add("wattle_container_cpu_request_cores", "The cores that it is guaranteed.", labels,
             core_count(*container.request));
  if (container.limit)
    page.add("wattle_container_cpu_limit_cores", "The limit that wattle has chosen.", labels,
             core_count(*container.limit));
  if (container.advised)
    page.add("wattle_container_cpu_advised_limit_cores", "The limit that wattle would set, in advice mode.",
             labels, core_count(*container.advised));
  page.add("wattle_container_resizable", "Whether wattle sets its limit.", labels, container.resizable);
}

}  // namespace

MetricsSnapshot snapshot_of(const Sampler& sampler) {
  const Meter& meter = sampler.meter();
  MetricsSnapshot snapshot{.source = meter.source(),
                           .scope = meter.scope(),
                           .meter_up = meter.is_up(),
                           .energy = meter.energy(),
                           .meter_gaps = meter.sensors().gaps(),
                           .gpus = meter.sensors().gpus(),
                           .fitted = meter.fitted()};
  if (const Rapl* rapl = meter.sensors().rapl()) {
    snapshot.rapl = rapl->counted();
    snapshot.rapl_platform = rapl->platform();
  }
  if (const ebpf::Counters* bpf = sampler.bpf()) snapshot.bpf = bpf->drops();
  for (const SampledContainer& sampled : sampler.containers()) {
    if (!sampled.running()) continue;
    if (snapshot.containers.size() == MetricsSnapshot::most_containers) {
      ++snapshot.unlisted_containers;
      continue;
    }
    const Identity& who = *sampled.who;
    snapshot.containers.push_back({.name = who.name,
                                   .usage = sampled.usage,
                                   .energy = sampled.energy,
                                   .id = who.id,
                                   .image = label_of(who.image),
                                   .compose_project = label_of(compose_project(who.labels)),
                                   .network = sampled.network});
  }
  return snapshot;
}

std::string metrics_page(const MetricsSnapshot& snapshot) {
  MetricsPage page;
  page.add("wattle_agent_build_info", "Always 1.", {{"version", version()}}, 1);
  page.add("wattle_engine_up", "Whether the container engine answers.", {}, snapshot.engine_up);
  if (snapshot.coordinator_up)
    page.add("wattle_coordinator_up", "Whether the coordinator answers.", {}, *snapshot.coordinator_up);
  const MetricLabels origin = platform::origin_labels(snapshot.source, snapshot.scope);
  add_energy(page, snapshot, origin);
  add_limits(page, snapshot.limits);
  add_bpf(page, snapshot.bpf);
  page.add("wattle_unlisted_containers", "Containers past the most that have series.", {},
           snapshot.unlisted_containers);

  // For a moment, a new container may have the name of one that is gone.
  std::set<std::string_view> names;
  for (const auto& container : snapshot.containers)
    if (names.insert(container.name).second) add_container(page, container, origin);
  return page.text();
}

}  // namespace wattle::agent
