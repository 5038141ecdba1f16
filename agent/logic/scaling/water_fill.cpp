#include "agent/logic/scaling/water_fill.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wattle::agent {
namespace {

// The common end is sought between a microsecond and 30,000 years; 40 halvings leave an error of 1e-10.
constexpr double soonest_end_seconds = 1e-6;
constexpr double latest_end_seconds = 1e12;
constexpr int halvings = 40;

void fill_to_end_in(double seconds, const HostView& host, Proposal& cores) {
  std::ranges::transform(host.containers, cores.begin(), [&](const ContainerView& container) {
    const double wanted = container.service ? 0 : container.work_left.value / seconds;
    return std::clamp(wanted, core_count(container.request), core_count(container.usable));
  });
}

}  // namespace

Proposal WaterFill::propose(const HostView& host) {
  Proposal cores(host.containers.size());
  double too_soon = soonest_end_seconds;
  double feasible = latest_end_seconds;
  for (int i = 0; i < halvings; ++i) {
    const double middle = std::sqrt(too_soon * feasible);
    fill_to_end_in(middle, host, cores);
    const bool fits = std::accumulate(cores.begin(), cores.end(), 0.0) <= core_count(host.capacity.cores);
    (fits ? feasible : too_soon) = middle;
  }
  fill_to_end_in(feasible, host, cores);
  return cores;
}

}  // namespace wattle::agent
