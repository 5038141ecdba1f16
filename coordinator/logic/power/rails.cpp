#include "coordinator/logic/power/rails.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "coordinator/logic/power/leases.hpp"
#include "coordinator/logic/power/relays.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {

using Why = StaysOn::Why;

namespace {

std::optional<StaysOn> too_soon(const Host& host, const RailsView& view) {
  const Settings& settings = view.cluster.settings;
  const PowerRecord& power = host.record.power;
  // Once off it would look sound, and be woken for the same work again.
  if (!host.not_ready.empty()) return StaysOn{Why::not_ready};
  if (view.queue_held) return StaysOn{Why::queue_held};
  const Time wanted = view.policy.switch_off_at(host, view.cluster, view.now);
  const std::size_t most = settings.max_cycles_per_day;
  if (wanted == never) return StaysOn{Why::policy};
  if (most == 0) return StaysOn{Why::too_many_cycles};
  if (const Hours::Stretch hours = settings.off_hours.at(view.now, view.cluster.time_zone); !hours.within)
    return StaysOn{Why::outside_hours, hours.until};
  if (const Hours::Stretch left = off_hours_for(view.cluster, host, view.now);
      left.until != never && (!left.within || left.until <= view.now + settings.min_off)) {
    return StaysOn{Why::outside_hours, settings.off_hours.at(view.now, view.cluster.time_zone).until};
  }
  if (view.now < wanted)
    return StaysOn{settings.idle == "break-even" ? Why::may_be_needed : Why::idle_too_briefly, wanted};
  if (const Time rested = power.since + settings.min_on; view.now < rested)
    return StaysOn{Why::on_too_briefly, rested};
  if (power.recent_offs.size() >= most) {
    const Time allowed = power.recent_offs[power.recent_offs.size() - most] + 24h;
    if (view.now < allowed) return StaysOn{Why::too_many_cycles, allowed};
  }
  if (view.spares.size() <= settings.spare_hosts && view.spares.contains(host.id()))
    return StaysOn{Why::spare};
  return std::nullopt;
}

}  // namespace

bool would_sleep(const Host& host, const IdlePolicy& policy) {
  const PowerRecord& power = host.record.power;
  return power.test != PowerTest::none ? power.request.sleep : policy.sleeps() && power.hold != Hold::off;
}

bool is_wanted_off(const Host& host) {
  return host.record.power.test == PowerTest::cycling || host.record.power.hold == Hold::off;
}

Hours::Stretch off_hours_for(const Cluster& cluster, const Host& host, Time now) {
  const Hours::Stretch hours = cluster.settings.off_hours.at(now, cluster.time_zone);
  if (!hours.within || hours.until == never) return hours;
  const Time wake_at = hours.until - host.boot_time().value_or(Duration::zero());
  return now < wake_at ? Hours::Stretch{.within = true, .until = wake_at}
                       : Hours::Stretch{.within = false, .until = hours.until};
}

std::optional<StaysOn> busy(const Host& host) {
  if (!host.reporting) return StaysOn{Why::not_reporting};
  if (!host.tasks.empty() || host.arriving > 0) return StaysOn{Why::runs_tasks};
  if (host.strays > 0) return StaysOn{Why::runs_strays};
  if (host.attempts_reported > 0) return StaysOn{Why::handing_over_results};
  return std::nullopt;
}

std::optional<StaysOn> unequipped(const Cluster& cluster, const Host& host, bool to_sleep) {
  if (!host.record.facts) return StaysOn{Why::not_reporting};
  const HostFacts& facts = *host.record.facts;
  const PowerRecord& power = host.record.power;
  if (!cluster.own_kernel_boot.empty() && facts.kernel_boot == cluster.own_kernel_boot)
    return StaysOn{Why::runs_coordinator};
  if (std::holds_alternative<std::monostate>(power.power_switch)) return StaysOn{Why::no_switch};
  if (to_sleep && !facts.can_sleep) return StaysOn{Why::cannot_sleep};
  if (!to_sleep && !facts.can_shut_down) return StaysOn{Why::no_shutdown_method};
  if (!power.consent) return StaysOn{Why::no_consent};
  if (!host.proven(to_sleep) && power.test != PowerTest::cycling)
    return StaysOn{to_sleep ? Why::sleep_not_proven : Why::not_proven};
  return std::nullopt;
}

std::optional<StaysOn> untimely(const Host& host, const RailsView& view) {
  const PowerRecord& power = host.record.power;
  if (view.cluster.settings.panic) return StaysOn{Why::panic};
  if (power.test != PowerTest::cycling) {
    if (power.hold == Hold::on) return StaysOn{Why::held_on};
    if (power.hold != Hold::off) {
      if (const Lease* lease = longest_lease(host)) return StaysOn{Why::reserved, lease->until};
      if (auto reason = too_soon(host, view)) return reason;
    }
    if (view.now < host.ask_again) return StaysOn{Why::objected, host.ask_again};
  }
  if (const Host* stranded = stranded_without(view.cluster, host))
    return StaysOn{Why::last_relay, never, stranded};
  return std::nullopt;
}

std::optional<StaysOn> only_advised(const Host& host, const RailsView& view) {
  if (auto lack = unequipped(view.cluster, host, would_sleep(host, view.policy))) return lack;
  return view.cluster.settings.advises && !is_wanted_off(host) ? std::optional(StaysOn{Why::advice_mode})
                                                               : std::nullopt;
}

bool may_ask_again(const Cluster& cluster, const Host& host) {
  const PowerRecord& power = host.record.power;
  if (cluster.settings.panic || unequipped(cluster, host, power.request.sleep)) return false;
  return is_wanted_off(host) ||
         (power.hold != Hold::on && host.record.leases.empty() && !cluster.settings.advises);
}

std::optional<StaysOn> why_on(const Host& host, const RailsView& view) {
  if (auto reason = busy(host)) return reason;
  const std::optional<StaysOn> wait = untimely(host, view);
  if (wait && (wait->why == Why::panic || wait->why == Why::reserved ||
               (wait->why == Why::objected && !host.objections.empty())))
    return wait;
  if (!wait && host.rehearsal && !host.objections.empty()) return StaysOn{Why::objected};
  if (auto lack = only_advised(host, view)) return lack;
  return wait;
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
      return fmt::format(
          "nothing could switch it on again; run `wattle host set {}` with --ipmi, --redfish, --wol or "
          "--switch",
          name);
    case Why::no_consent:
      return fmt::format("switching it off is not allowed; run `wattle host set {} --allow-power-off`", name);
    case Why::not_proven:
    case Why::sleep_not_proven:
      if (const std::string& failure = host.record.power.test_failure; !failure.empty())
        return "its power test failed: " + failure;
      return fmt::format("waking it is not proven; run `wattle host test-power {}{}`", name,
                         reason.why == Why::sleep_not_proven ? " --sleep" : "");
    case Why::panic: return "an operator called a panic; `wattle resume` ends that";
    case Why::advice_mode: return "wattle only advises; `wattle policy set mode act` ends that";
    case Why::held_on: return fmt::format("an operator holds it on; `wattle host resume {}` ends that", name);
    case Why::reserved:
      return fmt::format("{} has reserved it for {} more", longest_lease(host)->holder, left);
    case Why::not_ready: return "it takes no work: " + host.not_ready;
    case Why::queue_held: return "the coordinator has just started, and waits for its hosts to report";
    case Why::policy: return "the idle policy keeps it on";
    case Why::cannot_sleep:
      return "its agent cannot suspend it; set `suspend` under [power] in the agent's configuration";
    case Why::idle_too_briefly:
      return fmt::format("it goes off if it stays empty for {} more (power.idle_time)", left);
    case Why::may_be_needed:
      return fmt::format(
          "for {} more, staying on costs less than a boot for the work that may come (break-even)", left);
    case Why::on_too_briefly: return fmt::format("it stays on for {} more (power.min_on)", left);
    case Why::too_many_cycles: return "it has gone off as often as a day allows (power.max_cycles_per_day)";
    case Why::outside_hours:
      return fmt::format("these are hours in which hosts stay on{} (power.off_hours)",
                         left.empty() ? "" : ", for at least " + left + " more");
    case Why::objected:
      return fmt::format("it {} to shut down: {}{}", host.objections_rehearsed ? "would refuse" : "refused",
                         fmt::join(host.objections, "; "),
                         left.empty() ? "" : "; it is asked again in " + left);
    case Why::spare: return "it is kept as a spare (power.spare_hosts)";
    case Why::last_relay:
      return reason.stranded == &host ? "no other host on its subnet is on to relay Wake-on-LAN for it"
                                      : fmt::format("it is the last host that can relay Wake-on-LAN for {}",
                                                    reason.stranded->name());
  }
  return {};
}

}  // namespace wattle::coordinator
