#include "coordinator/logic/power/manager.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/power/cycle.hpp"
#include "coordinator/logic/reports.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

Time consider_off(Cluster& cluster, Host& host, const RailsView& view) {
  const PowerRecord& power = host.record.power;
  if (busy(host) || power.test == PowerTest::probing) return never;
  if (const auto wait = untimely(host, view)) return wait->until;
  if (const auto lack = unequipped(host, view.own_kernel_boot)) {
    if (lack->why != StaysOn::Why::runs_coordinator && !std::exchange(host.advised, true)) {
      cluster.log(host, view.now, "host.would_go_off",
                  fmt::format("would go off now, but {}", describe(*lack, host, view.now)));
    }
    return never;
  }
  PowerCycle(cluster, host, view.now)
      .close(power.test == PowerTest::cycling ? "for its power test"
             : power.hold == Hold::off        ? "an operator holds it off"
                                       : fmt::format("empty for {}", rounded(view.now - host.idle_since)),
             view.policy.sleeps() && power.test == PowerTest::none && power.hold == Hold::none);
  return at_once;
}

bool is_booting(const Host& host) {
  return !host.record.removed && host.record.power.state == PowerState::waking &&
         host.record.power.fault.empty();
}

}  // namespace

void PowerManager::advance(Cluster& cluster, bool queue_held, Time now, std::vector<Effect>& effects) {
  for (; next_wakeup() <= now; timers_.erase(timers_.begin()))
    cluster.power_changed.insert(timers_.begin()->second);
  if (cluster.power_changed.empty()) return;
  due_.resize(cluster.hosts.size(), never);

  std::set<HostId> hosts = std::exchange(cluster.power_changed, {});
  for (const HostId id : hosts) {
    if (is_booting(cluster.host(id))) {
      booting_.insert(id);
    } else {
      booting_.erase(id);
    }
  }
  if (booting_.size() < cluster.settings.most_booting(cluster.hosts.size())) hosts.merge(waiting_to_boot_);

  const RailsView view = rails(cluster, queue_held, now);
  for (const HostId id : hosts) {
    Time& due = due_[number(id)];
    timers_.erase({due, id});
    due = review(cluster, cluster.host(id), view, effects);
    if (due != never) timers_.emplace(due, id);
  }
}

Time PowerManager::review(Cluster& cluster, Host& host, const RailsView& view, std::vector<Effect>& effects) {
  waiting_to_boot_.erase(host.id());
  if (host.record.removed) return never;
  Time due = watch_silence(cluster, host, view.now);
  if (host.record.power.state == PowerState::on) due = std::min(due, consider_off(cluster, host, view));
  if (host.record.power.state == PowerState::off) due = std::min(due, consider_on(cluster, host, view.now));
  return std::min(due, PowerCycle(cluster, host, view.now).advance(effects));
}

Time PowerManager::consider_on(Cluster& cluster, Host& host, Time now) {
  const PowerRecord& power = host.record.power;
  const bool for_operator = power.test == PowerTest::cycling || power.hold == Hold::on;
  if (!for_operator && host.tasks.empty()) return never;
  if (const Time rested = power.since + cluster.settings.min_off; !for_operator && now < rested)
    return rested;
  if (booting_.size() >= cluster.settings.most_booting(cluster.hosts.size())) {
    waiting_to_boot_.insert(host.id());
    return never;
  }
  booting_.insert(host.id());
  PowerCycle(cluster, host, now)
      .wake(power.test == PowerTest::cycling ? "for its power test"
            : power.hold == Hold::on         ? "an operator holds it on"
                                             : fmt::format("{} task(s) wait for it", host.tasks.size()));
  return at_once;
}

}  // namespace wattle::coordinator
