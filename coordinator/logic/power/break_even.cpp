#include "coordinator/logic/power/break_even.hpp"

#include <algorithm>

#include "coordinator/logic/knob.hpp"

namespace wattle::coordinator {
namespace {

// No agent runs to measure these: a boot draws this multiple of the idle power, and a shutdown that power.
constexpr double boot_draw = 1.5;
constexpr Duration shutdown_time = 30s;
constexpr Duration assumed_boot = 3min;
// A forecast can be wrong, so it keeps a host on for no more than this many break-even times.
constexpr int most_patience = 3;

double room_elsewhere(const Host& host, const Cluster& cluster) {
  Cores room;
  for (const Host& other : cluster.hosts) {
    if (other.id() != host.id() && other.availability() <= Availability::booting)
      room += std::max(other.capacity().cores - other.load().cores, Cores{});
  }
  return core_count(room - cluster.held_back);
}

}  // namespace

Duration break_even_time(const Host& host) {
  return from_seconds(boot_draw * to_seconds(host.boot_time().value_or(assumed_boot))) + shutdown_time;
}

Time BreakEven::switch_off_at(const Host& host, const Cluster& cluster, Time now) const {
  const Duration span = break_even_time(host);
  const Time even = host.idle_since + span;
  const Time last = host.idle_since + most_patience * span;
  if (!cluster.settings.learns || now >= last) return even;

  const double seconds = to_seconds(span);
  const Rhythm::Pace recent = cluster.rhythm.recent(now);
  const Rhythm::Pace usual = cluster.rhythm.usual(now + span).value_or(Rhythm::Pace{});
  if (std::max(recent.jobs, usual.jobs) * seconds < KNOB(quiet, 0.25)) return host.idle_since;
  if (now < even) return even;
  // Work that ends makes room for the present pace, so only a rise needs this host.
  const bool rush = usual.jobs * seconds >= 1 &&
                    (usual.cores - recent.cores) * seconds > std::max(room_elsewhere(host, cluster), 0.0);
  return rush && KNOB(rush, 1) > 0 ? std::min(now + span, last) : even;
}

}  // namespace wattle::coordinator
