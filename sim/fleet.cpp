#include "sim/fleet.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::sim {

// The parabola through the idle and the peak reading that is nearest to the others, by least squares.
PowerModel PowerModel::from_measurements(const std::array<Watts, 11>& watts) {
  const Watts range = watts.back() - watts.front();
  double agreement = 0;
  double norm = 0;
  for (std::size_t step = 0; step < watts.size(); ++step) {
    const double load = static_cast<double>(step) / 10;
    const double bow = load * load - load;
    agreement += bow * (watts.at(step) - watts.front() - range * load).value;
    norm += bow * bow;
  }
  const Watts squared{agreement / norm};
  return {.curve = {.idle = watts.front(), .cpu = range - squared, .cpu_squared = squared},
          .measured = watts};
}

Watts PowerModel::at(double cpu_share, double memory_share, double network_share) const {
  if (!measured) return curve.at(cpu_share, memory_share, network_share);
  const double steps = std::clamp(cpu_share, 0.0, 1.0) * 10;
  const auto below = std::min(static_cast<std::size_t>(steps), std::size_t{9});
  return {std::lerp(measured->at(below).value, measured->at(below + 1).value,
                    steps - static_cast<double>(below))};
}

HostType published_host() {
  return {.name = "standard",
          .capacity = {68_cores, 68_GiB, BitsPerSecond{100'000'000}},
          .power = {.curve = {.idle{136}, .cpu{100}, .cpu_squared{100}, .memory{48}, .network{16}}},
          .asleep{102},
          .boot = {30s, Watts{55}},
          .shutdown = {10s, Watts{21}},
          .resume = {6s, Watts{138}},
          .suspend = {9s, Watts{100}}};
}

}  // namespace wattle::sim
