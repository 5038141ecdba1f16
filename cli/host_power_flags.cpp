#include "cli/host_power_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "platform/transport/address.hpp"

namespace wattle::cli {
namespace {

// The port is optional, and a bare IPv6 address has colons of its own.
Fallible<platform::Address> address_from(const std::string& text, std::uint16_t default_port) {
  if (platform::is_host(text)) return platform::Address{text, default_port};
  auto address = platform::parse_address(text);
  if (!address) return bad_input(address.error());
  return std::move(*address);
}

// The coordinator has another working folder.
std::string full_path(const std::string& path) {
  return path.empty() ? "" : std::filesystem::absolute(path).lexically_normal().string();
}

Fallible<Json> ipmi_switch(const PowerFlags& flags) {
  if (flags.ipmi.empty() || flags.ipmi_user.empty() || flags.ipmi_password_file.empty()) {
    return bad_input({"a BMC needs --ipmi, --ipmi-user and --ipmi-password-file together"});
  }
  const auto address = address_from(flags.ipmi, IpmiSwitch{}.port);
  if (!address) return failed(address.error());
  return Json{{"kind", "ipmi"},
              {"address", address->host},
              {"port", address->port},
              {"user", flags.ipmi_user},
              {"password_file", full_path(flags.ipmi_password_file)},
              {"cipher_suite", flags.ipmi_cipher_suite}};
}

Fallible<Json> wol_switch(const PowerFlags& flags) {
  if (flags.wol.empty() || flags.wol_address.empty())
    return bad_input({"Wake-on-LAN needs --wol and --wol-address together"});
  const auto address = address_from(flags.wol_address, WakeOnLanSwitch{}.port);
  if (!address) return failed(address.error());
  return Json{{"kind", "wol"}, {"mac", flags.wol}, {"address", address->host}, {"port", address->port}};
}

Fallible<Json> redfish_switch(const PowerFlags& flags) {
  const RedfishSwitch& bmc = flags.redfish;
  if (bmc.url.empty() || bmc.user.empty() || bmc.password_file.empty())
    return bad_input({"a BMC needs --redfish, --redfish-user and --redfish-password-file together"});
  return Json{{"kind", "redfish"},    {"url", bmc.url},
              {"user", bmc.user},     {"password_file", full_path(bmc.password_file)},
              {"system", bmc.system}, {"ca_file", full_path(bmc.ca_file)},
              {"pin", bmc.pin}};
}

Fallible<Json> command_switch(const PowerFlags& flags) {
  if (flags.commands.name.empty()) return bad_input({"--switch-argument needs --switch"});
  return Json{{"kind", "command"}, {"name", flags.commands.name}, {"argument", flags.commands.argument}};
}

struct Choice {
  bool given = false;
  Fallible<Json> (*describe)(const PowerFlags&) = nullptr;
};

}  // namespace

void PowerFlags::declare(Options command) {
  command.value("--ipmi", ipmi, "ADDRESS[:PORT]", "Switch it on through this BMC, with IPMI");
  command.value("--ipmi-user", ipmi_user, "NAME", "A BMC user with operator rights");
  command.value("--ipmi-password-file", ipmi_password_file, "FILE",
                "Its password; the coordinator reads it at each use");
  command.value("--ipmi-cipher-suite", ipmi_cipher_suite, "3 or 17; by default 17 is tried, then 3");
  command.value("--redfish", redfish.url, "URL", "Switch it on through this BMC, with Redfish");
  command.value("--redfish-user", redfish.user, "NAME", "A BMC user with operator rights");
  command.value("--redfish-password-file", redfish.password_file, "FILE",
                "Its password; the coordinator reads it at each use");
  command.value("--redfish-system", redfish.system, "ID", "This host's id or UUID, if the BMC has several");
  command.value("--redfish-ca-file", redfish.ca_file, "FILE", "Trust only the authorities in this PEM file");
  command.value("--redfish-pin", redfish.pin, "SHA256", "Trust only the certificate with this fingerprint");
  command.value("--wol", wol, "MAC", "Switch it on with a magic packet to this network card");
  command.value("--wol-address", wol_address, "ADDRESS[:PORT]", "An IPv4 address on that card's subnet");
  command.value("--switch", commands.name, "NAME",
                "Switch it on with this [[switch]] of the coordinator's file");
  command.value("--switch-argument", commands.argument, "TEXT", "What its commands know this host by");
  command.flag("--no-switch", no_switch, "Forget its switch");
  command.flag("--allow-power-off", allow, "Consent: once its power test has passed, it goes off when empty");
  command.flag("--forbid-power-off", forbid, "Withdraw that consent");
}

Fallible<Json> PowerFlags::fields() const {
  const bool by_ipmi =
      !ipmi.empty() || !ipmi_user.empty() || !ipmi_password_file.empty() || ipmi_cipher_suite != 0;
  const std::array choices{Choice{by_ipmi, ipmi_switch}, Choice{redfish != RedfishSwitch{}, redfish_switch},
                           Choice{!wol.empty() || !wol_address.empty(), wol_switch},
                           Choice{commands != CommandSwitch{}, command_switch},
                           Choice{no_switch, [](const PowerFlags&) { return Fallible<Json>(Json()); }}};
  if (std::ranges::count_if(choices, &Choice::given) > 1) {
    return bad_input(
        {"a host has one switch", "", "give only one of --ipmi, --redfish, --wol, --switch and --no-switch"});
  }
  if (allow && forbid) return bad_input({"--allow-power-off and --forbid-power-off contradict each other"});

  Json fields = Json::object();
  if (allow || forbid) fields["allowed"] = allow;
  if (const auto* choice = std::ranges::find_if(choices, &Choice::given); choice != choices.end()) {
    const auto power_switch = choice->describe(*this);
    if (!power_switch) return power_switch;
    fields["switch"] = *power_switch;
  }
  return fields;
}

}  // namespace wattle::cli
