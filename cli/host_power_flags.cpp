#include "cli/host_power_flags.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/host.hpp"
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

Fallible<Json> ipmi_switch(const PowerFlags& flags) {
  if (flags.ipmi.empty() || flags.ipmi_user.empty() || flags.ipmi_password_file.empty()) {
    return bad_input({"a BMC needs --ipmi, --ipmi-user and --ipmi-password-file together"});
  }
  const auto address = address_from(flags.ipmi, IpmiSwitch{}.port);
  if (!address) return failed(address.error());
  return Json{
      {"kind", "ipmi"},
      {"address", address->host},
      {"port", address->port},
      {"user", flags.ipmi_user},
      {"password_file", std::filesystem::absolute(flags.ipmi_password_file).lexically_normal().string()},
      {"cipher_suite", flags.ipmi_cipher_suite}};
}

Fallible<Json> wol_switch(const PowerFlags& flags) {
  if (flags.wol.empty() || flags.wol_address.empty())
    return bad_input({"Wake-on-LAN needs --wol and --wol-address together"});
  const auto address = address_from(flags.wol_address, WakeOnLanSwitch{}.port);
  if (!address) return failed(address.error());
  return Json{{"kind", "wol"}, {"mac", flags.wol}, {"address", address->host}, {"port", address->port}};
}

}  // namespace

void PowerFlags::declare(Options command) {
  command.value("--ipmi", ipmi, "ADDRESS[:PORT]", "Switch it on through this BMC");
  command.value("--ipmi-user", ipmi_user, "NAME", "A BMC user with operator rights");
  command.value("--ipmi-password-file", ipmi_password_file, "FILE",
                "Its password; the coordinator reads it at each use");
  command.value("--ipmi-cipher-suite", ipmi_cipher_suite, "3 or 17; by default 17 is tried, then 3");
  command.value("--wol", wol, "MAC", "Switch it on with a magic packet to this network card");
  command.value("--wol-address", wol_address, "ADDRESS[:PORT]", "An IPv4 address on that card's subnet");
  command.flag("--no-switch", no_switch, "Forget its switch");
  command.flag("--allow-power-off", allow, "Consent: once its power test has passed, it goes off when empty");
  command.flag("--forbid-power-off", forbid, "Withdraw that consent");
}

Fallible<Json> PowerFlags::fields() const {
  const bool by_ipmi =
      !ipmi.empty() || !ipmi_user.empty() || !ipmi_password_file.empty() || ipmi_cipher_suite != 0;
  const bool by_wol = !wol.empty() || !wol_address.empty();
  if ((by_ipmi && by_wol) || (no_switch && (by_ipmi || by_wol))) {
    return bad_input({"a host has one switch", "", "give only one of --ipmi, --wol and --no-switch"});
  }
  if (allow && forbid) return bad_input({"--allow-power-off and --forbid-power-off contradict each other"});

  Json fields = Json::object();
  if (allow || forbid) fields["allowed"] = allow;
  if (no_switch) fields["switch"] = nullptr;
  if (by_ipmi || by_wol) {
    const auto power_switch = by_ipmi ? ipmi_switch(*this) : wol_switch(*this);
    if (!power_switch) return power_switch;
    fields["switch"] = *power_switch;
  }
  return fields;
}

}  // namespace wattle::cli
