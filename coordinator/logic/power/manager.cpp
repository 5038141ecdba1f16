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
                                       : fmt::format("empty for {}", rounded(view.now - host.idle_since)));
  return at_once;
}

Time consider_on(Cluster& cluster, Host& host, std::size_t& booting, Time now) {
  const PowerRecord& power = host.record.power;
  const bool for_operator = power.test == PowerTest::cycling || power.hold == Hold::on;
  if (!for_operator && host.tasks.empty()) return never;
  if (const Time rested = power.since + cluster.settings.min_off; !for_operator && now < rested)
    return rested;
  if (booting >= cluster.settings.max_booting) return never;
  ++booting;
  PowerCycle(cluster, host, now)
      .wake(power.test == PowerTest::cycling ? "for its power test"
            : power.hold == Hold::on         ? "an operator holds it on"
                                             : fmt::format("{} task(s) wait for it", host.tasks.size()));
  return at_once;
}

}  // namespace

void PowerManager::advance(Cluster& cluster, bool queue_held, Time now, std::vector<Effect>& effects) {
  if (!std::exchange(cluster.power_changed, false) && now < due_) return;
  due_ = never;
  const RailsView view = rails(cluster, queue_held, now);
  std::size_t booting = std::count_if(cluster.hosts.begin(), cluster.hosts.end(), [](const Host& host) {
    return !host.record.removed && host.record.power.state == PowerState::waking &&
           host.record.power.fault.empty();
  });
  for (Host& host : cluster.hosts) {
    if (host.record.removed) continue;
    due_ = std::min(due_, watch_silence(cluster, host, now));
    if (host.record.power.state == PowerState::on) due_ = std::min(due_, consider_off(cluster, host, view));
    if (host.record.power.state == PowerState::off)
      due_ = std::min(due_, consider_on(cluster, host, booting, now));
    due_ = std::min(due_, PowerCycle(cluster, host, now).advance(effects));
  }
}

}  // namespace wattle::coordinator
