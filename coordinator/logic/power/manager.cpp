#include "coordinator/logic/power/manager.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "coordinator/logic/failures.hpp"
#include "coordinator/logic/power/advice.hpp"
#include "coordinator/logic/power/cap.hpp"
#include "coordinator/logic/power/cycle.hpp"
#include "coordinator/logic/power/leases.hpp"
#include "coordinator/logic/reports.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

void mark(std::set<HostId>& hosts, HostId id, bool belongs) {
  if (belongs) {
    hosts.insert(id);
  } else {
    hosts.erase(id);
  }
}

// These pass the least time off and the cap. Empty if no operator wants it on.
std::string_view operators_wish(const Cluster& cluster, const PowerRecord& power) {
  if (cluster.settings.panic) return "an operator called a panic";
  if (power.test == PowerTest::cycling) return "for its power test";
  return power.hold == Hold::on ? "an operator holds it on" : "";
}

}  // namespace

void PowerManager::classify(const Cluster& cluster, const Host& host) {
  const PowerRecord& power = host.record.power;
  mark(booting_, host.id(), !host.record.removed && power.state == PowerState::waking && power.fault.empty());
  if (cluster.settings.spare_hosts == 0 && spares_.empty() && asleep_.empty()) return;
  const Availability availability =
      cluster.settings.spare_hosts > 0 ? host.availability() : Availability::closed;
  mark(spares_, host.id(), availability <= Availability::booting && host.empty());
  mark(asleep_, host.id(), availability == Availability::asleep);
}

void PowerManager::advance(Cluster& cluster, bool queue_held, Time now, std::vector<Effect>& effects) {
  for (; next_wakeup() <= now; timers_.erase(timers_.begin()))
    cluster.power_changed.insert(timers_.begin()->second);
  if (cluster.power_changed.empty()) return;
  due_.resize(cluster.hosts.size(), never);

  std::set<HostId> hosts = std::exchange(cluster.power_changed, {});
  for (const HostId id : hosts) classify(cluster, cluster.host(id));
  hosts.merge(on_for_others_);
  if (booting_.size() < cluster.settings.most_booting(cluster.hosts.size())) {
    hosts.merge(waiting_to_boot_);
    if (lacks_spares(cluster)) hosts.insert(asleep_.begin(), asleep_.end());
  }

  const RailsView view = rails(cluster, queue_held, now);
  for (const HostId id : hosts) {
    Time& due = due_[number(id)];
    timers_.erase({due, id});
    due = review(cluster, cluster.host(id), view, effects);
    if (due != never) timers_.emplace(due, id);
    classify(cluster, cluster.host(id));
  }
}

Time PowerManager::review(Cluster& cluster, Host& host, const RailsView& view, std::vector<Effect>& effects) {
  waiting_to_boot_.erase(host.id());
  on_for_others_.erase(host.id());
  if (host.record.removed) return never;
  Time due = std::min({watch_silence(cluster, host, view.now), review_closure(cluster, host, view.now),
                       review_leases(cluster, host, view.now)});
  if (host.record.power.state == PowerState::on) due = std::min(due, consider_off(cluster, host, view));
  if (host.record.power.state == PowerState::off) due = std::min(due, consider_on(cluster, host, view));
  return std::min(due, PowerCycle(cluster, host, view.now).advance(effects));
}

Time PowerManager::consider_off(Cluster& cluster, Host& host, const RailsView& view) {
  const PowerRecord& power = host.record.power;
  if (power.test == PowerTest::probing) return never;
  std::optional<StaysOn> wait = busy(host);
  if (!wait) wait = untimely(host, view);
  if (wait) {
    if (wait->why >= StaysOn::Why::spare) on_for_others_.insert(host.id());
    end_rehearsal(cluster, host, *wait, view.now);
    return wait->until;
  }
  if (const auto reason = only_advised(host, view))
    return rehearse_shutdown(cluster, host, *reason, view.now);
  PowerCycle(cluster, host, view.now)
      .close(power.test == PowerTest::cycling ? "for its power test"
             : power.hold == Hold::off        ? "an operator holds it off"
                                       : fmt::format("empty for {}", rounded(view.now - host.idle_since)),
             would_sleep(host, view.policy));
  return at_once;
}

Time PowerManager::consider_on(Cluster& cluster, Host& host, const RailsView& view) {
  const PowerRecord& power = host.record.power;
  std::string why(operators_wish(cluster, power));
  if (why.empty()) {
    const Hours::Stretch hours = off_hours_for(cluster, host, view.now);
    const bool is_free = host.availability() == Availability::asleep && !view.queue_held;
    if (!host.tasks.empty()) {
      why = fmt::format("{} task(s) wait for it", host.tasks.size());
    } else if (const Lease* lease = longest_lease(host);
               lease != nullptr && power.hold != Hold::off && cap_allows(cluster, std::array{host.id()})) {
      why = lease->holder + " has reserved it";
    } else if (is_free && (!hours.within || lacks_spares(cluster)) &&
               cap_allows(cluster, std::array{host.id()})) {
      why = hours.within ? "as a spare (power.spare_hosts)" : "its hours off are over (power.off_hours)";
    } else {
      return hours.until;
    }
    if (const Time rested = power.since + cluster.settings.min_off; view.now < rested) return rested;
  }
  if (booting_.size() >= cluster.settings.most_booting(cluster.hosts.size())) {
    waiting_to_boot_.insert(host.id());
    return never;
  }
  PowerCycle(cluster, host, view.now).wake(why);
  return at_once;
}

}  // namespace wattle::coordinator
