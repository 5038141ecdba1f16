#include "coordinator/logic/placement/haste.hpp"

#include <algorithm>

namespace wattle::coordinator {

Time latest_start(const Cluster& cluster, const Unit& unit) {
  if (!cluster.settings.hurries || !unit.deadline || unit.deadline == never) return never;
  std::optional<Duration> run;
  Duration pull{};
  for (const UnitTask& task : unit.tasks) {
    run = std::max(run, task.spec->runtime);
    pull = std::max(pull, cluster.images.pull_time(*task.spec));
  }
  return run ? *unit.deadline - *run - pull : never;
}

Time ready_at(const Host& host, const Settings& settings, Time now) {
  const PowerRecord& power = host.record.power;
  const Duration boot = host.boot_time().value_or(settings.boot_timeout);
  if (power.state == PowerState::off) return std::max(now, power.since + settings.min_off) + boot;
  return power.state == PowerState::waking ? std::max(now, power.since + boot) : now;
}

bool is_too_late(const Cluster& cluster, std::span<const HostId> hosts, Time latest, Time now) {
  return latest != never && now <= latest && std::ranges::any_of(hosts, [&](HostId id) {
           return ready_at(cluster.host(id), cluster.settings, now) > latest;
         });
}

}  // namespace wattle::coordinator
