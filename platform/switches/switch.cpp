#include "platform/switches/switch.hpp"

#include "platform/switches/ipmi.hpp"
#include "platform/switches/redfish.hpp"
#include "platform/switches/wake_on_lan.hpp"

namespace wattle::platform {
namespace {

template <class Controller>
class ByBmc final : public Switch {
 public:
  explicit ByBmc(Controller bmc) : bmc_(std::move(bmc)) {}
  Result<> power_on() override { return bmc_.power_on(); }
  Result<bool> is_on() override { return bmc_.is_on(); }

 private:
  Controller bmc_;
};

class ByPacket final : public Switch {
 public:
  explicit ByPacket(WakeOnLanSwitch target) : target_(std::move(target)) {}
  Result<> power_on() override { return send_magic_packet(target_); }
  Result<bool> is_on() override { return fail("Wake-on-LAN cannot tell whether a host is on"); }

 private:
  WakeOnLanSwitch target_;
};

class ByCommands final : public Switch {
 public:
  ByCommands(CommandSwitch chosen, SiteSwitches site, std::string host)
      : chosen_(std::move(chosen)), site_(std::move(site)), host_(std::move(host)) {}
  Result<> power_on() override { return platform::power_on(chosen_, site_, host_); }
  Result<bool> is_on() override { return platform::is_on(chosen_, site_, host_); }

 private:
  CommandSwitch chosen_;
  SiteSwitches site_;
  std::string host_;
};

class NoSwitch final : public Switch {
 public:
  Result<> power_on() override { return fail("the host has no switch"); }
  Result<bool> is_on() override { return fail("the host has no switch"); }
};

}  // namespace

std::shared_ptr<Switch> make_switch(const std::string& host, const PowerSwitch& settings,
                                    const SiteSwitches& site) {
  if (const auto* bmc = std::get_if<IpmiSwitch>(&settings)) return std::make_shared<ByBmc<Bmc>>(Bmc(*bmc));
  if (const auto* bmc = std::get_if<RedfishSwitch>(&settings))
    return std::make_shared<ByBmc<RedfishBmc>>(RedfishBmc(*bmc));
  if (const auto* target = std::get_if<WakeOnLanSwitch>(&settings))
    return std::make_shared<ByPacket>(*target);
  if (const auto* chosen = std::get_if<CommandSwitch>(&settings))
    return std::make_shared<ByCommands>(*chosen, site, host);
  return std::make_shared<NoSwitch>();
}

Result<PowerSwitch> checked(const PowerSwitch& typed, const SiteSwitches& site) {
  const auto as_typed = [&] { return typed; };
  if (const auto* bmc = std::get_if<IpmiSwitch>(&typed)) return validate(*bmc).map(as_typed);
  if (const auto* target = std::get_if<WakeOnLanSwitch>(&typed)) return validate(*target).map(as_typed);
  if (const auto* bmc = std::get_if<RedfishSwitch>(&typed)) return normalised(*bmc);
  if (const auto* chosen = std::get_if<CommandSwitch>(&typed)) {
    const auto commands = validate(*chosen).and_then([&] { return commands_of(*chosen, site); });
    if (!commands) return fail(commands.error());
    return CommandSwitch{chosen->name, chosen->argument, !commands->status.empty()};
  }
  return typed;
}

}  // namespace wattle::platform
