#include "coordinator/logic/power/break_even.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

// No agent runs to measure these: a boot draws this multiple of the idle power, and a shutdown that power.
constexpr double boot_draw = 1.5;
constexpr Duration shutdown_time = 30s;
constexpr Duration assumed_boot = 3min;
// A forecast can be wrong, so it keeps a host on for no more than this many break-even times.
constexpr int most_patience = 3;
// With fewer jobs expected within the break-even time, there is nothing to wait for.
constexpr double quiet_jobs = 0.25;
constexpr Duration burst_memory = 30min;

/// What the other hosts could take.
struct Others {
  Cores room;            ///< On those that are on or booting.
  Cores within_a_boot;   ///< That, and the hosts that could all begin to boot now.
  bool resting = false;  ///< One has just gone off, and cannot be woken yet.
};

Others others_than(const Host& host, const Cluster& cluster, Time now) {
  Others others;
  Cores rested;
  double rested_hosts = 0;
  for (const Host& other : cluster.hosts) {
    if (other.id() == host.id()) continue;
    const Availability availability = other.availability();
    const PowerRecord& power = other.record.power;
    if (availability <= Availability::booting) {
      others.room += std::max(other.capacity().cores - other.load().cores, Cores{});
    } else if (availability == Availability::asleep && now >= power.since + cluster.settings.min_off) {
      rested += other.capacity().cores;
      ++rested_hosts;
    } else {
      others.resting |= availability == Availability::asleep || power.state == PowerState::closing ||
                        power.state == PowerState::stopping;
    }
  }
  const auto at_once = static_cast<double>(cluster.settings.most_booting(cluster.hosts.size()));
  others.within_a_boot = others.room + rested * (rested_hosts > at_once ? at_once / rested_hosts : 1);
  return others;
}

// Off, a host is out of reach for a while, and later has to queue for its boot.
Time reserved_until(const Host& host, const Cluster& cluster, Time now) {
  if (!cluster.rhythm.last_burst_above({})) return at_once;
  const Others others = others_than(host, cluster, now);
  const std::optional<Time> burst = cluster.rhythm.last_burst_above(others.within_a_boot);
  if (!burst) return at_once;
  const Time next_look = now + shutdown_time + cluster.settings.min_off;
  // Even long after a burst, hosts take turns to go off.
  return std::min(
      {next_look, host.idle_since + 2 * burst_memory, others.resting ? never : *burst + burst_memory});
}

Time even_at(const Host& host, const Cluster& cluster, Time now) {
  const Duration span = break_even_time(host);
  const Time even = host.idle_since + span;
  const Time last = host.idle_since + most_patience * span;
  if (now >= last) return even;

  const double seconds = to_seconds(span);
  const Rhythm::Pace recent = cluster.rhythm.recent(now);
  const Rhythm::Pace usual = cluster.rhythm.usual(now + span).value_or(Rhythm::Pace{});
  if (std::max(recent.jobs, usual.jobs) * seconds < quiet_jobs && !cluster.rhythm.last_burst_above({}))
    return host.idle_since;
  if (now < even || usual.jobs * seconds < 1 || usual.cores <= recent.cores) return even;
  // Work that ends makes room for the present pace, so only a rise needs this host.
  const Cores room = others_than(host, cluster, now).room - cluster.held_back;
  const bool rush = (usual.cores - recent.cores) * seconds > core_count(room);
  return rush ? std::min(now + span, last) : even;
}

}  // namespace

Duration break_even_time(const Host& host) {
  return from_seconds(boot_draw * to_seconds(host.boot_time().value_or(assumed_boot))) + shutdown_time;
}

Time BreakEven::switch_off_at(const Host& host, const Cluster& cluster, Time now) const {
  if (!cluster.settings.learns) return host.idle_since + break_even_time(host);
  const Time even = even_at(host, cluster, now);
  return now < even ? even : std::max(even, reserved_until(host, cluster, now));
}

}  // namespace wattle::coordinator
