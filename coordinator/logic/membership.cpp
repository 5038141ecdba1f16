#include "coordinator/logic/membership.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "coordinator/logic/power/cycle.hpp"
#include "coordinator/logic/power/leases.hpp"
#include "coordinator/logic/power/rails.hpp"
#include "coordinator/logic/power/relays.hpp"
#include "coordinator/logic/tasks.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

tl::unexpected<Error> refuse(std::string_view action, const Host& host, std::string why,
                             std::string cure = {}) {
  return fail(fmt::format("cannot {} {}", action, host.name()), std::move(why), std::move(cure));
}

bool has_no_switch(const PowerSwitch& power_switch) {
  return std::holds_alternative<std::monostate>(power_switch);
}

// The same for two spellings of one switch, and empty for none.
std::string identity_of(const PowerSwitch& power_switch) {
  if (const auto* bmc = std::get_if<IpmiSwitch>(&power_switch)) {
    return fmt::format("{} {}", lower_case(bmc->address), bmc->port);
  }
  if (const auto* bmc = std::get_if<RedfishSwitch>(&power_switch)) {
    const std::string url = lower_case(bmc->url);
    return fmt::format("{} {}", url.substr(0, url.find('/', url.find("//") + 2)), lower_case(bmc->system));
  }
  // With no argument, a site's commands go by the host's name.
  if (const auto* commands = std::get_if<CommandSwitch>(&power_switch))
    return commands->argument.empty() ? "" : fmt::format("command {} {}", commands->name, commands->argument);
  const auto* wol = std::get_if<WakeOnLanSwitch>(&power_switch);
  std::string digits = wol != nullptr ? lower_case(wol->mac) : "";
  std::erase_if(digits, [](unsigned char letter) { return std::isxdigit(letter) == 0; });
  return digits;
}

}  // namespace

Result<> check_switch_is_free(const Cluster& cluster, std::string_view name, const PowerChange& change) {
  const std::string identity = identity_of(change.power_switch.value_or(PowerSwitch{}));
  if (identity.empty()) return {};
  for (const Host& other : cluster.hosts) {
    if (other.record.removed || other.name() == name) continue;
    if (identity_of(other.record.power.power_switch) != identity) continue;
    return fail(fmt::format("that switch is {}'s", other.name()), "",
                fmt::format("give the address of {}'s own", name));
  }
  return {};
}

std::string with_reason(std::string text, std::string_view reason) {
  constexpr std::size_t longest_reason = 200;
  if (!reason.empty()) text += fmt::format(" ({})", shortened(reason, longest_reason));
  return text;
}

void HostCommands::note(const Host& host, std::string kind, std::string text) {
  cluster_.log(host, now_, std::move(kind), with_reason(std::move(text), reason_), actor_);
  cluster_.changed(host);
}

Result<HostId> HostCommands::invite(std::string_view name, std::string join_key, bool rejoin) {
  // `wattle explain` takes a job's number or a host's name.
  if (!is_name(name) || name.find_first_not_of("0123456789") == std::string_view::npos) {
    return fail(fmt::format("\"{}\" cannot name a host", name), "",
                "use up to 63 letters, digits, '.', '_' and '-', not all of them digits");
  }
  const Host* known = cluster_.find_host(name);
  if (known != nullptr && known->record.facts && !rejoin) {
    return refuse("add", *known, "it has joined already",
                  "`wattle host set` changes its switch, and --rejoin makes a new token");
  }
  const HostId id =
      known != nullptr ? known->id() : HostId{static_cast<std::uint32_t>(cluster_.hosts.size())};
  if (known == nullptr) cluster_.hosts.push_back({.record = {.id = id, .name = std::string(name)}});
  Host& host = cluster_.host(id);
  host.record.join_key = std::move(join_key);
  host.record.join_expires = now_ + token_life;
  host.record.join_used = false;
  note(host, "host.invited", "may join with a new token");
  return id;
}

Result<> HostCommands::remove(HostId id, bool force) {
  Host& host = cluster_.host(id);
  if (!force && !host.tasks.empty()) {
    return refuse("remove", host, fmt::format("it has {} task(s)", host.tasks.size()),
                  "drain it and wait. --force stops nothing on it: their outcome becomes unknown, and "
                  "services and tasks with retries start again elsewhere");
  }
  if (!force && !host.moves.empty())
    return refuse("remove", host, "a task is moving from or to it",
                  "wait for that; with --force, the task may be lost");
  if (!force && host.record.power.state != PowerState::on) {
    return refuse("remove", host, "wattle switched it off, and would never switch it on again",
                  "run `wattle host wake` first, or pass --force");
  }
  host.record.removed = true;
  host.record.leases.clear();
  cluster_.whole -= host.capacity();
  for (const TaskId task_id : std::vector(host.tasks.begin(), host.tasks.end())) {
    Task& task = cluster_.task(task_id);
    if (!is_on_host(task.record.state)) continue;
    end_attempt(cluster_, task, {.ending = Ending::lost, .detail = "its host was removed"}, now_, now_);
  }
  host.record.key.clear();
  host.record.join_key.clear();
  host.reporting = false;
  note(host, "host.removed", "is removed");
  return {};
}

Result<> HostCommands::change_power(HostId id, const PowerChange& change) {
  Host& host = cluster_.host(id);
  PowerRecord& power = host.record.power;
  if (auto is_free = check_switch_is_free(cluster_, host.name(), change); !is_free) return is_free;
  if (change.power_switch && *change.power_switch != power.power_switch) {
    if (power.test != PowerTest::none)
      return refuse("change the switch of", host, "its power test is running");
    if (has_no_switch(*change.power_switch) && power.state != PowerState::on) {
      return refuse("take the switch from", host, "it is not on", "run `wattle host wake` first");
    }
    power.power_switch = *change.power_switch;
    power.proof.reset();
    power.sleep_proof.reset();
    power.test_failure.clear();
    host.switch_due = now_;
    host.would_be_off_since.reset();
    note(host, "host.switch_set",
         has_no_switch(power.power_switch) ? "has no switch" : "has a new, unproven switch");
  }
  if (change.consent && *change.consent != power.consent) {
    power.consent = *change.consent;
    if (!power.consent && power.state == PowerState::on) power.test = PowerTest::none;
    host.would_be_off_since.reset();
    note(host, "host.consent", power.consent ? "may be switched off" : "may not be switched off");
  }
  return {};
}

Result<> HostCommands::drain(HostId id) {
  Host& host = cluster_.host(id);
  host.record.drained = true;
  note(host, "host.drained", "takes no new work, and the tasks that may move leave it");
  return {};
}

Result<> HostCommands::resume(HostId id) {
  Host& host = cluster_.host(id);
  PowerRecord& power = host.record.power;
  host.record.drained = false;
  host.record.closure.reset();
  host.failures = 0;
  host.impostor.clear();
  power.hold = Hold::none;
  if (power.state == PowerState::on) power.test = PowerTest::none;
  if (power.state == PowerState::stuck) PowerCycle(cluster_, host, now_).reopen();
  note(host, "host.resumed", "is back under wattle's own control");
  return {};
}

Result<> HostCommands::hold_on(HostId id) {
  Host& host = cluster_.host(id);
  PowerRecord& power = host.record.power;
  // A silent host may have been switched off by hand, and switching on a host that is on does nothing.
  const bool silent = power.state == PowerState::on && host.silence_noted;
  if (silent && has_no_switch(power.power_switch)) {
    return refuse("wake", host, "it has no switch",
                  "run `wattle host set` with --ipmi, --redfish, --wol or --switch");
  }
  power.hold = Hold::on;
  host.switch_due = now_;
  host.nudge_wanted = silent;
  note(host, "host.held_on", "is held on");
  return {};
}

Result<> HostCommands::hold_off(HostId id) {
  Host& host = cluster_.host(id);
  if (const auto lack = unequipped(cluster_, host, false))
    return refuse("switch off", host, describe(*lack, host, now_));
  if (cluster_.settings.panic) return refuse("switch off", host, describe({StaysOn::Why::panic}, host, now_));
  host.record.power.hold = Hold::off;
  host.ask_again = now_;
  note(host, "host.held_off", "takes no new work, and goes off once it is empty");
  return {};
}

Result<> HostCommands::test_power(HostId id, bool to_sleep) {
  Host& host = cluster_.host(id);
  PowerRecord& power = host.record.power;
  if (power.test != PowerTest::none) return {};
  if (power.state != PowerState::on)
    return refuse("test", host, "it is not on", "run `wattle host wake` first");
  using Why = StaysOn::Why;
  if (const auto lack = unequipped(cluster_, host, to_sleep);
      lack && lack->why != Why::not_proven && lack->why != Why::sleep_not_proven) {
    return refuse("test", host, describe(*lack, host, now_));
  }
  if (cluster_.settings.panic) return refuse("test", host, describe({Why::panic}, host, now_));
  if (const Host* stranded = stranded_without(cluster_, host))
    return refuse("test", host, describe({Why::last_relay, never, stranded}, host, now_),
                  "wake another host on that subnet first");
  if (const Lease* lease = longest_lease(host))
    return refuse("test", host, describe({Why::reserved, lease->until}, host, now_),
                  "wait, or run `wattle reserve --release --all`");
  if (const auto work = busy(host); work && work->why != StaysOn::Why::handing_over_results) {
    return refuse("test", host, describe(*work, host, now_),
                  "the test switches it off, so it must be up and empty");
  }
  power.test = reads_state(power.power_switch) ? PowerTest::probing : PowerTest::cycling;
  power.test_failure.clear();
  (to_sleep ? power.sleep_proof : power.proof).reset();
  power.request.sleep = to_sleep;
  host.objections.clear();
  host.switch_due = now_;
  note(host, "host.test_started", "begins its power test");
  return {};
}

Result<> enrol(Cluster& cluster, Host& host, const std::string& key, const std::string& hardware_id,
               Time now) {
  HostRecord& record = host.record;
  const std::string cure = fmt::format("make a new one with `wattle host add {} --rejoin`", host.name());
  if (record.join_used) {
    if (record.key == key && record.hardware_id == hardware_id) return {};
    return refuse("enrol", host, "its token has been used", cure);
  }
  if (now >= record.join_expires) return refuse("enrol", host, "its token has expired", cure);
  const bool taken = std::any_of(cluster.hosts.begin(), cluster.hosts.end(), [&](const Host& other) {
    return other.record.join_key == key || (other.id() != host.id() && other.record.key == key);
  });
  if (taken) return refuse("enrol", host, "another host has that key");
  record.key = key;
  record.hardware_id = hardware_id;
  record.join_used = true;
  host.impostor.clear();
  cluster.changed(host);
  return {};
}

}  // namespace wattle::coordinator
