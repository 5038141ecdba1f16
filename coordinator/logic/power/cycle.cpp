#include "coordinator/logic/power/cycle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/power/advice.hpp"
#include "coordinator/logic/power/rails.hpp"
#include "coordinator/logic/power/relays.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// Long enough for a veto script; after it, a late copy of the request does nothing.
constexpr Duration request_life = 1min;
constexpr std::uint32_t most_asks = 3;
// A report that was on its way when the BMC said "off" arrives well within this.
constexpr Duration straggler_time = 5s;
// Work need not wait out a whole boot for a host whose switch takes no command.
constexpr Duration switch_patience = 1min;
// Between the batches of silent hosts that a panic switches on.
constexpr Duration nudge_period = 1min;

std::string why_stuck(const Host& host, bool still_reports) {
  if (still_reports) {
    return fmt::format(
        "it agreed to shut down, but still runs; see its agent's log, then run `wattle host resume {}`",
        host.name());
  }
  if (!host.switch_error.empty())
    return "it went silent to shut down, but its BMC cannot be asked: " + host.switch_error;
  return fmt::format(
      "it went silent to shut down, but its BMC still says \"on\"; either it hangs, or that BMC is another "
      "host's and `wattle host set {}` must correct it",
      host.name());
}

}  // namespace

ShutdownRequest next_request(const Host& host, bool to_sleep, Time now) {
  const auto clock = static_cast<std::uint64_t>(now.time_since_epoch().count());
  const auto* wol = std::get_if<WakeOnLanSwitch>(&host.record.power.power_switch);
  return {.id = std::max(host.record.power.request.id + 1, clock),
          .expires = now + host.clock_ahead + request_life,
          .sleep = to_sleep,
          .wake_mac = wol != nullptr ? wol->mac : ""};
}

void PowerCycle::enter(PowerState state) {
  power_.state = state;
  power_.since = now_;
  host_.switch_due = now_;
  cluster_.changed(host_);
}

void PowerCycle::close(std::string_view why, bool to_sleep) {
  // A host that keeps objecting is asked again and again, which is no news.
  if (std::exchange(host_.objections_rehearsed, false)) host_.objections.clear();
  if (host_.objections.empty())
    cluster_.log(host_, now_, "host.closing",
                 fmt::format("is asked to {}: {}", to_sleep ? "sleep" : "shut down", why));
  host_.rehearsal.reset();
  host_.would_be_off_since.reset();
  power_.asks = 0;
  power_.request.sleep = to_sleep;
  ask();
}

void PowerCycle::ask() {
  power_.request = next_request(host_, power_.request.sleep, now_);
  ++power_.asks;
  enter(PowerState::closing);
}

void PowerCycle::reopen() {
  const Time on_since = std::min(power_.since, now_ - cluster_.settings.min_on);
  power_.fault.clear();
  enter(PowerState::on);
  // It never went off, so the least time on does not begin again.
  power_.since = on_since;
}

void PowerCycle::wake(std::string_view why) {
  cluster_.log(host_, now_, "host.waking", fmt::format("is being switched on: {}", why));
  book_time_off(now_);
  host_.switch_error.clear();
  host_.switch_failing_since = never;
  host_.wake_accepted = false;
  enter(PowerState::waking);
}

void PowerCycle::on_panic(std::size_t& nudged) {
  fail_test("an operator called a panic");
  host_.urgent_orders = true;
  host_.switch_due = now_;
  // A silent host may have lost its power, and switching on a host that is on does nothing.
  if (power_.state != PowerState::on || host_.reporting || !host_.record.facts ||
      std::holds_alternative<std::monostate>(power_.power_switch))
    return;
  host_.nudge_wanted = true;
  host_.switch_due += nudge_period * (nudged++ / cluster_.settings.most_booting(cluster_.hosts.size()));
}

void PowerCycle::book_time_off(Time until) {
  if (std::exchange(power_.off_verified, false) && until > power_.since)
    power_.verified_time_off += until - power_.since;
}

void PowerCycle::go_off(bool verified) {
  const bool by_command = std::holds_alternative<CommandSwitch>(power_.power_switch);
  cluster_.log(host_, now_, "host.off",
               verified               ? (by_command ? "is off, says its switch" : "is off, says its BMC")
               : power_.request.sleep ? "is taken to be asleep: it is silent"
                                      : "is taken to be off: it is silent, and has no BMC to ask");
  power_.off_verified = verified;
  power_.fault.clear();
  ++power_.offs;
  host_.reporting = false;
  host_.draw.reset();
  enter(PowerState::off);
}

void PowerCycle::fault(std::string text) {
  cluster_.log(host_, now_, "host.fault", text);
  fail_test(text);
  power_.fault = std::move(text);
  cluster_.changed(host_);
}

void PowerCycle::fail_test(std::string_view why) {
  if (std::exchange(power_.test, PowerTest::none) == PowerTest::none) return;
  power_.test_failure = why;
  cluster_.log(host_, now_, "host.test_failed", fmt::format("failed its power test: {}", why));
  cluster_.changed(host_);
}

bool PowerCycle::on_report(const HostReport& report) {
  if (report.rehearsal) on_rehearsed(cluster_, host_, *report.rehearsal, now_);
  if (host_.warming_up &&
      (report.not_ready.empty() || now_ >= power_.since + cluster_.settings.boot_timeout)) {
    host_.warming_up = false;
    if (!report.not_ready.empty())
      cluster_.log(host_, now_, "host.not_ready", "takes no work: " + report.not_ready);
    cluster_.changed(host_);
  }
  if (report.stamp.boot != host_.record.boot) {
    host_.warming_up = power_.state == PowerState::waking && !report.not_ready.empty();
    on_new_boot();
    return true;
  }
  if (power_.state != PowerState::off && power_.state != PowerState::waking) {
    on_answer(report);
    return true;
  }
  if (now_ - power_.since < straggler_time) return false;
  const bool bmc_was_wrong = has_bmc() && (!power_.request.sleep || power_.off_verified);
  if (bmc_was_wrong) {
    power_.proof.reset();
    power_.sleep_proof.reset();
  }
  power_.off_verified = false;
  enter(PowerState::stuck);
  fault(bmc_was_wrong
            ? "it still reports though its BMC said that it was off; check that the BMC is this host's"
            : "it was taken to be off, but it still reports");
  return true;
}

void PowerCycle::on_new_boot() {
  // The clock may have been set back since an earlier coordinator switched it on.
  const Duration taken = std::max(now_ - power_.since, Duration::zero());
  if (power_.state == PowerState::on) return;
  if (power_.state == PowerState::waking) {
    ++power_.ons;
    cluster_.log(host_, now_, "host.on", fmt::format("is up, {} after it was switched on", rounded(taken)));
    if (!host_.switch_error.empty())
      fail_test("it came back although its switch failed: " + host_.switch_error);
    if (std::exchange(power_.test, PowerTest::none) == PowerTest::cycling) {
      (power_.request.sleep ? power_.sleep_proof : power_.proof) =
          WakeProof{.hardware_id = host_.record.hardware_id,
                    .boot_time = taken,
                    .at = now_,
                    .relayed = !host_.relays.empty()};
      cluster_.log(host_, now_, "host.test_passed", "passed its power test");
    }
  } else {
    cluster_.log(host_, now_, "host.on", "is up again, though wattle did not switch it on");
    fail_test("it came back without being switched on");
    book_time_off(now_ - host_.boot_time().value_or(cluster_.settings.boot_timeout));
  }
  power_.fault.clear();
  host_.idle_since = host_.ask_again = now_;
  host_.objections.clear();
  enter(PowerState::on);
}

void PowerCycle::on_answer(const HostReport& report) {
  const bool agreed = report.shutdown && report.shutdown->objections.empty();
  if (power_.state == PowerState::on) {
    // It is obeying a request that a restored store has forgotten, and must get no work.
    if (!agreed || report.shutdown->request <= power_.request.id) return;
    power_.request = {.id = report.shutdown->request};
    power_.asks = 1;
    return enter(PowerState::stopping);
  }
  const bool answered = report.shutdown && report.shutdown->request == power_.request.id;
  if (answered && agreed) {
    cluster_.power_changed.insert(host_.id());
    if (power_.state != PowerState::closing) return;
    host_.objections.clear();
    std::erase_if(power_.recent_offs, [&](Time off) { return off + 24h <= now_; });
    if (power_.asks == 1) power_.recent_offs.push_back(now_);
    return enter(PowerState::stopping);
  }
  // Without an answer it may still agree, until the request expires by its own clock.
  if (!answered && report.sent < power_.request.expires) return;
  const auto objections =
      answered ? report.shutdown->objections : std::vector<std::string>{"it did not answer"};
  const std::string refusal = fmt::format("refuses to shut down: {}", fmt::join(objections, "; "));
  if (std::exchange(host_.objections, objections) != objections)
    cluster_.log(host_, now_, "host.refused", refusal);
  host_.ask_again = now_ + std::max(cluster_.settings.slot, cluster_.settings.idle_time);
  fail_test("it " + refusal);
  reopen();
}

Time PowerCycle::advance(std::vector<Effect>& effects) {
  switch (power_.state) {
    case PowerState::on:
      if (host_.nudge_wanted && !host_.reporting) {
        host_.nudge_wanted = now_ < next_call();
        return switch_on(effects);
      }
      host_.nudge_wanted = false;
      return power_.test == PowerTest::probing ? read_switch(effects) : never;
    case PowerState::closing: {
      // Its last report may have been lost on the way, so silence may well mean that it is going off.
      const Time silent = std::max(power_.since, host_.heard) + cluster_.settings.silence();
      if (now_ < silent) return silent;
      enter(PowerState::stopping);
      return at_once;
    }
    case PowerState::stopping: return follow_shutdown(effects);
    case PowerState::stuck: return has_bmc() ? read_switch(effects) : never;
    case PowerState::off: return never;
    case PowerState::waking: return follow_wake(effects);
  }
  return never;
}

Time PowerCycle::follow_shutdown(std::vector<Effect>& effects) {
  const Settings& settings = cluster_.settings;
  // An agent that still reports is asked again at each third of the time; a silent one gets all of it.
  const Duration third = settings.shutdown_timeout / most_asks;
  const bool still_running = host_.reporting && host_.heard >= power_.since + third;
  if (still_running && power_.asks < most_asks && may_ask_again(cluster_, host_)) {
    ask();
    return at_once;
  }
  const Time overdue = power_.since + third * (most_asks + 1 - power_.asks);
  // Many BMCs call a suspended host "on".
  const bool must_verify = has_bmc() && !power_.request.sleep;
  if (still_running || (must_verify && now_ >= overdue)) {
    enter(PowerState::stuck);
    fault(why_stuck(host_, still_running));
    return at_once;
  }
  const Time next_reading = has_bmc() ? read_switch(effects) : never;
  if (must_verify) return std::min(overdue, next_reading);

  const Time settled =
      std::max(power_.since, host_.heard) + std::max(settings.wol_settle, 3 * settings.heartbeat);
  if (now_ < settled) return std::min(settled, next_reading);
  go_off(false);
  return at_once;
}

Time PowerCycle::follow_wake(std::vector<Effect>& effects) {
  Time overdue = power_.since + std::max(cluster_.settings.boot_timeout, 2 * host_.boot_time().value_or(0s));
  if (host_.switch_failing_since != never)
    overdue = std::min(overdue, host_.switch_failing_since + switch_patience);
  if (power_.fault.empty() && now_ >= overdue) {
    const bool lacks_relay = host_.relays.empty() && stranded_without(cluster_, host_) == &host_;
    const std::string cause =
        lacks_relay ? "no host on its subnet is on to relay Wake-on-LAN" : host_.switch_error;
    fault(fmt::format("it has not reported {} after it was switched on{}{}", rounded(overdue - power_.since),
                      cause.empty() ? "" : ": ", cause));
  }
  return std::min(power_.fault.empty() ? overdue : never, switch_on(effects));
}

}  // namespace wattle::coordinator
