#include "coordinator/logic/power/cycle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

// Long enough for a veto script; after it, a late copy of the request does nothing.
constexpr Duration request_life = 1min;
constexpr std::uint32_t most_asks = 3;
// A report that was on its way when the BMC said "off" arrives well within this.
constexpr Duration straggler_time = 5s;
// Some BMCs crash when they are asked more often.
constexpr Duration switch_period = 5s;
constexpr Duration switch_period_in_fault = 1min;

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
      "host's and `wattle host set {} --ipmi` must correct it",
      host.name());
}

}  // namespace

void PowerCycle::enter(PowerState state) {
  power_.state = state;
  power_.since = now_;
  host_.switch_due = now_;
  cluster_.changed(host_);
}

void PowerCycle::close(std::string_view why, bool to_sleep) {
  // A host that keeps objecting is asked again and again, which is no news.
  if (host_.objections.empty())
    cluster_.log(host_, now_, "host.closing",
                 fmt::format("is asked to {}: {}", to_sleep ? "sleep" : "shut down", why));
  power_.asks = 0;
  power_.request.sleep = to_sleep;
  ask();
}

void PowerCycle::ask() {
  const auto clock = static_cast<std::uint64_t>(now_.time_since_epoch().count());
  power_.request = {.id = std::max(power_.request.id + 1, clock),
                    .expires = now_ + host_.clock_ahead + request_life,
                    .sleep = power_.request.sleep};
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
  enter(PowerState::waking);
}

void PowerCycle::book_time_off(Time until) {
  if (std::exchange(power_.off_verified, false) && until > power_.since)
    power_.verified_time_off += until - power_.since;
}

void PowerCycle::go_off(bool verified) {
  cluster_.log(host_, now_, "host.off",
               verified ? "is off, says its BMC" : "is taken to be off: it is silent, and has no BMC to ask");
  power_.off_verified = verified;
  power_.fault.clear();
  ++power_.offs;
  host_.reporting = false;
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
  if (host_.warming_up &&
      (report.not_ready.empty() || now_ >= power_.since + cluster_.settings.boot_timeout)) {
    host_.warming_up = false;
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
  if (has_bmc()) power_.proof.reset();
  power_.off_verified = false;
  enter(PowerState::stuck);
  fault(has_bmc() ? "it still reports though its BMC said that it was off; check that the BMC is this host's"
                  : "it was taken to be off, but it still reports");
  return true;
}

void PowerCycle::on_new_boot() {
  const Duration taken = now_ - power_.since;
  if (power_.state == PowerState::on) return;
  if (power_.state == PowerState::waking) {
    ++power_.ons;
    cluster_.log(host_, now_, "host.on", fmt::format("is up, {} after it was switched on", rounded(taken)));
    if (!host_.switch_error.empty())
      fail_test("it came back although its switch failed: " + host_.switch_error);
    if (std::exchange(power_.test, PowerTest::none) == PowerTest::cycling) {
      power_.proof = WakeProof{.hardware_id = host_.record.hardware_id, .boot_time = taken, .at = now_};
      cluster_.log(host_, now_, "host.test_passed", "passed its power test");
    }
  } else {
    cluster_.log(host_, now_, "host.on", "is up again, though wattle did not switch it on");
    fail_test("it came back without being switched on");
    book_time_off(now_ - (power_.proof ? power_.proof->boot_time : cluster_.settings.boot_timeout));
  }
  power_.fault.clear();
  host_.idle_since = now_;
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

void PowerCycle::note_switch_error(const Error& error) {
  const std::string text = describe(error);
  if (std::exchange(host_.switch_error, text).empty()) cluster_.log(host_, now_, "host.switch_failed", text);
}

void PowerCycle::on_switch_read(const Result<bool>& is_on) {
  host_.switch_busy = false;
  cluster_.power_changed.insert(host_.id());
  if (!is_on) {
    if (power_.test == PowerTest::probing) return fail_test(describe(is_on.error()));
    return note_switch_error(is_on.error());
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
  if (!result) return note_switch_error(result.error());
  host_.switch_error.clear();
}

template <class Call>
Time PowerCycle::call_switch(std::vector<Effect>& effects) {
  if (host_.switch_busy) return never;
  if (now_ < host_.switch_due) return host_.switch_due;
  host_.switch_busy = true;
  host_.switch_due = now_ + (power_.fault.empty() ? std::min(switch_period, cluster_.settings.slot)
                                                  : switch_period_in_fault);
  effects.emplace_back(Call{host_.id(), power_.power_switch});
  return never;
}

Time PowerCycle::advance(std::vector<Effect>& effects) {
  switch (power_.state) {
    case PowerState::on:
      if (!host_.switch_busy && std::exchange(host_.nudge_wanted, false))
        return call_switch<SwitchOn>(effects);
      return power_.test == PowerTest::probing ? call_switch<ReadSwitch>(effects) : never;
    case PowerState::closing: {
      // Its last report may have been lost on the way, so silence may well mean that it is going off.
      const Time silent = std::max(power_.since, host_.heard) + cluster_.settings.silence();
      if (now_ < silent) return silent;
      enter(PowerState::stopping);
      return at_once;
    }
    case PowerState::stopping: return follow_shutdown(effects);
    case PowerState::stuck: return has_bmc() ? call_switch<ReadSwitch>(effects) : never;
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
  if (still_running && power_.asks < most_asks) {
    ask();
    return at_once;
  }
  const Time overdue = power_.since + third * (most_asks + 1 - power_.asks);
  if (still_running || (has_bmc() && now_ >= overdue)) {
    enter(PowerState::stuck);
    fault(why_stuck(host_, still_running));
    return at_once;
  }
  if (has_bmc()) return std::min(overdue, call_switch<ReadSwitch>(effects));

  const Time settled =
      std::max(power_.since, host_.heard) + std::max(settings.wol_settle, 3 * settings.heartbeat);
  if (now_ < settled) return settled;
  go_off(false);
  return at_once;
}

Time PowerCycle::follow_wake(std::vector<Effect>& effects) {
  const Duration allowed =
      std::max(cluster_.settings.boot_timeout, power_.proof ? 2 * power_.proof->boot_time : 0s);
  const Time overdue = power_.since + allowed;
  if (power_.fault.empty() && now_ >= overdue) {
    fault(fmt::format("it has not reported {} after it was switched on{}{}", rounded(allowed),
                      host_.switch_error.empty() ? "" : ": ", host_.switch_error));
  }
  return std::min(power_.fault.empty() ? overdue : never, call_switch<SwitchOn>(effects));
}

}  // namespace wattle::coordinator
