// The calls of a host's power cycle to its switch.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/power/cycle.hpp"
#include "coordinator/logic/power/relays.hpp"

namespace wattle::coordinator {
namespace {

// Some BMCs crash when they are asked more often.
constexpr Duration switch_period = 5s;
constexpr Duration switch_period_in_fault = 1min;
constexpr std::size_t most_relays = 3;

}  // namespace

bool PowerCycle::begin_call() {
  if (now_ < next_call()) return false;
  host_.switch_busy = true;
  host_.switch_due = now_ + (power_.fault.empty() ? std::min(switch_period, cluster_.settings.slot)
                                                  : switch_period_in_fault);
  return true;
}

Time PowerCycle::read_switch(std::vector<Effect>& effects) {
  if (begin_call()) effects.emplace_back(ReadSwitch{host_.id(), power_.power_switch});
  return next_call();
}

Time PowerCycle::switch_on(std::vector<Effect>& effects) {
  if (!begin_call()) return next_call();
  effects.emplace_back(SwitchOn{host_.id(), power_.power_switch});
  host_.relays = relays_for(cluster_, host_);
  std::ranges::stable_partition(host_.relays,
                                [&](HostId id) { return cluster_.host(id).relay_trouble.empty(); });
  host_.relays.resize(std::min(host_.relays.size(), most_relays));
  for (const HostId id : host_.relays) {
    Host& relay = cluster_.host(id);
    const auto& target = std::get<WakeOnLanSwitch>(power_.power_switch);
    if (std::ranges::find(relay.to_relay, target) == relay.to_relay.end()) relay.to_relay.push_back(target);
    relay.urgent_orders = true;
    cluster_.orders_changed.insert(id);
  }
  return never;
}

void PowerCycle::note_switch_error(const std::string& text) {
  if (std::exchange(host_.switch_error, text).empty()) cluster_.log(host_, now_, "host.switch_failed", text);
}

void PowerCycle::on_switch_read(const Result<bool>& is_on) {
  host_.switch_busy = false;
  cluster_.power_changed.insert(host_.id());
  if (!is_on) {
    if (power_.test == PowerTest::probing) return fail_test(describe(is_on.error()));
    return note_switch_error(describe(is_on.error()));
  }
  host_.switch_error.clear();
  if (power_.test == PowerTest::probing) {
    if (!*is_on) return fail_test("the BMC says \"off\" while the host runs, so it belongs to another host");
    power_.test = PowerTest::cycling;
    cluster_.changed(host_);
    return;
  }
  // A BMC that has been wrong is not believed against a host that still reports.
  const bool silent = now_ - host_.heard >= cluster_.settings.silence();
  const bool going_off = power_.state == PowerState::closing || power_.state == PowerState::stopping ||
                         (power_.state == PowerState::stuck && silent);
  if (going_off && !*is_on) go_off(true);
}

void PowerCycle::on_switched_on(const Result<>& result) {
  host_.switch_busy = false;
  cluster_.power_changed.insert(host_.id());
  std::string trouble = result ? "" : describe(result.error());
  // The coordinator's own packet matters little where an agent sends one.
  for (const HostId id : host_.relays) {
    const Host& relay = cluster_.host(id);
    trouble = relay.relay_trouble.empty()
                  ? ""
                  : fmt::format("{} cannot relay: {}", relay.name(), relay.relay_trouble);
    if (trouble.empty()) break;
  }
  if (trouble.empty()) {
    host_.switch_error.clear();
    host_.switch_failing_since = never;
    host_.wake_accepted = true;
    return;
  }
  if (!host_.wake_accepted) host_.switch_failing_since = std::min(host_.switch_failing_since, now_);
  note_switch_error(trouble);
}

}  // namespace wattle::coordinator
