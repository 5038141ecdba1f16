#include "models/power_graph.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::models {
namespace {

enum Node : std::uint8_t {
  host,
  cpu,
  memory,
  disk,
  network,
  scheduler,
  counters,
  pressure,
  gpu,
  fan,
  cpu_heat,
  gpu_heat,
  card
};
static_assert(card + 1 == node_count && counters == counters_node);

using Features = std::array<float, PowerGraph::features>;

/// About 1 at a gigabyte a second, by three measures that each suit another part of the range.
Features of_bytes(float rate) {
  const float gigabytes = rate / 1e9F;
  return {std::log1p(rate / 1e5F) / 9, std::sqrt(gigabytes), gigabytes};
}

}  // namespace

bool are_joined(std::size_t one, std::size_t other) {
  const auto [low, high] = std::minmax(one, other);
  return low != high && (low == host || (low == cpu && high == cpu_heat) || (low == gpu && high == gpu_heat));
}

PowerGraph graph_of(const Frame& frame, const PowerCurve& curve) {
  const auto read = [&](Metric metric) { return frame[metric].value_or(0); };
  const float busy = std::min(read(Metric::cpu_busy), 1.0F);
  const auto cores = static_cast<float>(core_count(frame.cores));
  PowerGraph graph{.nodes = 1U << host,
                   .expected = curve.at(busy, read(Metric::memory_used)),
                   .peak = std::max(curve.at(1), Watts{1})};
  graph.of[host] = {static_cast<float>(curve.idle / graph.peak),
                    static_cast<float>(graph.expected / graph.peak), std::log2(cores) / 8};
  const auto add = [&](Node node, Metric sensor, const Features& features) {
    if (!frame[sensor]) return;
    graph.nodes.set(node);
    graph.of[node] = features;
  };

  add(cpu, Metric::cpu_busy, {busy, std::sqrt(busy), busy * busy});
  add(memory, Metric::memory_used, {read(Metric::memory_used)});
  add(disk, Metric::disk_bytes, of_bytes(read(Metric::disk_bytes)));
  add(network, Metric::network_bytes, of_bytes(read(Metric::network_bytes)));
  add(scheduler, Metric::switches,
      {std::sqrt(read(Metric::cpu_system)), std::sqrt(read(Metric::cpu_iowait)), read(Metric::active_cores),
       std::log1p(read(Metric::switches) / cores / 100) / 5});
  const float cycles = read(Metric::cycles) / cores / 3e9F;
  add(counters, Metric::cycles,
      {cycles, std::sqrt(cycles), std::sqrt(read(Metric::instructions) / cores / 3e9F),
       std::sqrt(read(Metric::cache_misses) / cores / 1e7F)});
  add(pressure, Metric::cpu_pressure,
      {read(Metric::cpu_pressure), read(Metric::memory_pressure), read(Metric::io_pressure)});
  add(gpu, Metric::gpu_busy, {read(Metric::gpu_busy)});
  add(fan, Metric::fan_rpm, {read(Metric::fan_rpm) / 1e4F});
  add(cpu_heat, Metric::cpu_celsius, {read(Metric::cpu_celsius) / 100});
  add(gpu_heat, Metric::gpu_celsius, {read(Metric::gpu_celsius) / 100});
  add(card, Metric::card_bytes, of_bytes(read(Metric::card_bytes)));
  return graph;
}

}  // namespace wattle::models
