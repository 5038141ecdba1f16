#include "coordinator/daemon/switches.hpp"

#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {

std::shared_ptr<platform::Switch> Switches::device_of(HostId host, const std::string& name,
                                                      const PowerSwitch& settings) {
  Known& known = known_[host];
  if (!known.device || known.settings != settings)
    known = {settings, platform::make_switch(name, settings, site_)};
  return known.device;
}

void Switches::run(const SwitchOn& call, const std::string& name, std::function<void(Result<>)> done) {
  calls_.run(
      [device = device_of(call.host, name, call.power_switch), lease = lease_]() -> Result<> {
        if (lease && !lease->holds(platform::now()))
          return fail("the switch is left alone", "this coordinator is not sure that it still leads");
        return device->power_on();
      },
      std::move(done));
}

void Switches::run(const ReadSwitch& call, const std::string& name, std::function<void(Result<bool>)> done) {
  calls_.run([device = device_of(call.host, name, call.power_switch)] { return device->is_on(); },
             std::move(done));
}

void Switches::set_site(platform::SiteSwitches site) {
  site_ = std::move(site);
  known_.clear();
}

Result<> Switches::check_backed(const PowerSwitch& settings) const {
  const auto is_there = [](const auto& /*found*/) {};
  if (const auto* chosen = std::get_if<CommandSwitch>(&settings))
    return platform::commands_of(*chosen, site_).map(is_there);
  return platform::checked(settings, site_).map(is_there);
}

// The switch and its proof stay, so that mending the file and giving consent again is all it takes.
void Switches::guard_against_lost_switches(Coordinator& logic, Time now) const {
  for (const Host& host : logic.cluster().hosts) {
    const auto backed = check_backed(host.record.power.power_switch);
    if (host.record.removed || backed) continue;
    platform::log::warning("{} may no longer be switched off: {}", host.name(), describe(backed.error()));
    // Only a new switch can be refused.
    std::ignore = logic.hosts("wattle", now).change_power(host.id(), {.consent = false});
  }
}

}  // namespace wattle::coordinator
