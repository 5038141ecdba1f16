#include "coordinator/logic/power/rails.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace wattle::coordinator {

using Why = StaysOn::Why;

std::optional<StaysOn> busy(const Host& host) {
  if (!host.reporting) return StaysOn{Why::not_reporting};
  if (!host.tasks.empty() || host.arriving > 0) return StaysOn{Why::runs_tasks};
  if (host.strays > 0) return StaysOn{Why::runs_strays};
  if (host.attempts_reported > 0) return StaysOn{Why::handing_over_results};
  return std::nullopt;
}

std::optional<StaysOn> unequipped(const Host& host, std::string_view own_kernel_boot) {
  if (!host.record.facts) return StaysOn{Why::not_reporting};
  const PowerRecord& power = host.record.power;
  if (!own_kernel_boot.empty() && host.record.facts->kernel_boot == own_kernel_boot) {
    return StaysOn{Why::runs_coordinator};
  }
  if (std::holds_alternative<std::monostate>(power.power_switch)) return StaysOn{Why::no_switch};
  if (!host.record.facts->can_shut_down) return StaysOn{Why::no_shutdown_method};
  if (!power.consent) return StaysOn{Why::no_consent};
  if (!host.proven() && power.test != PowerTest::cycling) return StaysOn{Why::not_proven};
  return std::nullopt;
}

std::optional<StaysOn> untimely(const Host& host, const RailsView& view) {
  const PowerRecord& power = host.record.power;
  if (power.test == PowerTest::cycling) return std::nullopt;
  if (power.hold == Hold::on) return StaysOn{Why::held_on};
  if (power.hold != Hold::off) {
    if (view.queue_held) return StaysOn{Why::queue_held};
    const Time wanted = view.policy.switch_off_at(host, view.settings);
    const std::size_t most = view.settings.max_cycles_per_day;
    if (wanted == never) return StaysOn{Why::policy};
    if (view.policy.sleeps() && !host.record.facts->can_sleep) return StaysOn{Why::cannot_sleep};
    if (most == 0) return StaysOn{Why::too_many_cycles};
    if (view.now < wanted) return StaysOn{Why::idle_too_briefly, wanted};
    if (const Time rested = power.since + view.settings.min_on; view.now < rested) {
      return StaysOn{Why::on_too_briefly, rested};
    }
    if (power.recent_offs.size() >= most) {
      const Time allowed = power.recent_offs[power.recent_offs.size() - most] + 24h;
      if (view.now < allowed) return StaysOn{Why::too_many_cycles, allowed};
    }
  }
  if (view.now < host.ask_again) return StaysOn{Why::objected, host.ask_again};
  return std::nullopt;
}

std::optional<StaysOn> why_on(const Host& host, const RailsView& view) {
  if (auto reason = busy(host)) return reason;
  if (auto reason = unequipped(host, view.own_kernel_boot)) return reason;
  return untimely(host, view);
}

std::string describe(const StaysOn& reason, const Host& host, Time now) {
  const std::string& name = host.name();
  const std::string left = reason.until == never ? "" : rounded(reason.until - now);
  switch (reason.why) {
    case Why::not_reporting: return "its agent is not reporting";
    case Why::runs_tasks: return fmt::format("it has {} task(s)", host.tasks.size() + host.arriving);
    case Why::runs_strays:
      return fmt::format("it runs {} task(s) that this store does not know", host.strays);
    case Why::handing_over_results: return "it is still handing over results";
    case Why::runs_coordinator: return "the coordinator runs on it";
    case Why::no_shutdown_method:
      return "its agent may not shut it down; set `shutdown` under [power] in the agent's configuration";
    case Why::no_switch:
      return fmt::format("nothing could switch it on again; run `wattle host set {}` with --ipmi or --wol",
                         name);
    case Why::no_consent:
      return fmt::format("switching it off is not allowed; run `wattle host set {} --allow-power-off`", name);
    case Why::not_proven:
      if (const std::string& failure = host.record.power.test_failure; !failure.empty())
        return "its power test failed: " + failure;
      return fmt::format("waking it is not proven; run `wattle host test-power {}`", name);
    case Why::held_on: return fmt::format("an operator holds it on; `wattle host resume {}` ends that", name);
    case Why::queue_held: return "the coordinator has just started, and waits for its hosts to report";
    case Why::policy: return "the idle policy keeps it on";
    case Why::cannot_sleep: return "its agent cannot suspend it; run `wattle policy set idle off-after`";
    case Why::idle_too_briefly:
      return fmt::format("it goes off if it stays empty for {} more (power.idle_time)", left);
    case Why::on_too_briefly: return fmt::format("it stays on for {} more (power.min_on)", left);
    case Why::too_many_cycles: return "it has gone off as often as a day allows (power.max_cycles_per_day)";
    case Why::objected:
      return fmt::format("it refused to shut down: {}; it is asked again in {}",
                         fmt::join(host.objections, "; "), left);
  }
  return {};
}

}  // namespace wattle::coordinator
