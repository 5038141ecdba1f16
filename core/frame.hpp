#pragma once

// What a host's sensors showed over a few seconds. The power network reads it, and `wattle profile` records
// it.

#include <array>
#include <optional>
#include <string_view>

#include "core/units.hpp"

namespace wattle {

/// Shares run from 0 to 1, and counts are for each second.
enum class Metric : std::uint8_t {
  cpu_busy,
  memory_used,
  disk_bytes,
  network_bytes,
  cpu_system,
  cpu_iowait,
  active_cores,  ///< The share of CPUs that were at least a tenth busy.
  switches,
  cycles,
  instructions,
  cache_misses,
  cpu_pressure,
  memory_pressure,
  io_pressure,
  gpu_busy,
  fan_rpm,
  cpu_celsius,
  gpu_celsius,
  card_bytes,
};

inline constexpr auto metric_names = std::to_array<std::string_view>(
    {"cpu_busy", "memory_used", "disk_bytes", "network_bytes", "cpu_system", "cpu_iowait", "active_cores",
     "switches", "cycles", "instructions", "cache_misses", "cpu_pressure", "memory_pressure", "io_pressure",
     "gpu_busy", "fan_rpm", "cpu_celsius", "gpu_celsius", "card_bytes"});

inline constexpr Duration frame_length = 10s;
/// Of the CSV files that hold frames.
inline constexpr int frames_version = 1;

struct Frame {
  Cores cores;
  std::array<std::optional<float>, metric_names.size()> metrics;  ///< Absent where the host has no sensor.

  std::optional<float>& operator[](Metric metric) { return metrics[static_cast<std::size_t>(metric)]; }
  const std::optional<float>& operator[](Metric metric) const {
    return metrics[static_cast<std::size_t>(metric)];
  }
};

struct FramePower {
  Watts least;
  Watts mean;
  Watts most;
};

}  // namespace wattle
