// Power switches, to and from protobuf's classes.

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

void choose(std::monostate /*none*/, pb::PowerSwitch& out) { out.mutable_none(); }

void choose(const IpmiSwitch& bmc, pb::PowerSwitch& out) {
  pb::IpmiSwitch& ipmi = *out.mutable_ipmi();
  ipmi.set_address(bmc.address);
  ipmi.set_port(bmc.port);
  ipmi.set_user(bmc.user);
  ipmi.set_password_file(bmc.password_file);
  ipmi.set_cipher_suite(bmc.cipher_suite);
}

void choose(const WakeOnLanSwitch& target, pb::PowerSwitch& out) { put(target, *out.mutable_wake_on_lan()); }

void choose(const RedfishSwitch& bmc, pb::PowerSwitch& out) {
  pb::RedfishSwitch& redfish = *out.mutable_redfish();
  redfish.set_url(bmc.url);
  redfish.set_user(bmc.user);
  redfish.set_password_file(bmc.password_file);
  redfish.set_system(bmc.system);
  redfish.set_ca_file(bmc.ca_file);
  redfish.set_pin(bmc.pin);
}

void choose(const CommandSwitch& commands, pb::PowerSwitch& out) {
  pb::CommandSwitch& command = *out.mutable_command();
  command.set_name(commands.name);
  command.set_argument(commands.argument);
  command.set_reads_state(commands.reads_state);
}

}  // namespace

void put(const WakeOnLanSwitch& target, pb::WakeOnLanSwitch& out) {
  out.set_mac(target.mac);
  out.set_address(target.address);
  out.set_port(target.port);
}

WakeOnLanSwitch get(const pb::WakeOnLanSwitch& in, Inspector& check) {
  return {.mac = check.verbatim(in.mac()),
          .address = check.verbatim(in.address()),
          .port = check.port(in.port())};
}

void put(const PowerSwitch& power_switch, pb::PowerSwitch& out) {
  std::visit([&](const auto& kind) { choose(kind, out); }, power_switch);
}

PowerSwitch get(const pb::PowerSwitch& in, Inspector& check) {
  if (in.has_wake_on_lan()) return get(in.wake_on_lan(), check);
  if (in.has_ipmi())
    return IpmiSwitch{.address = check.verbatim(in.ipmi().address()),
                      .port = check.port(in.ipmi().port()),
                      .user = check.verbatim(in.ipmi().user()),
                      .password_file = check.verbatim(in.ipmi().password_file()),
                      .cipher_suite = in.ipmi().cipher_suite()};
  if (in.has_redfish())
    return RedfishSwitch{.url = check.verbatim(in.redfish().url()),
                         .user = check.verbatim(in.redfish().user()),
                         .password_file = check.verbatim(in.redfish().password_file()),
                         .system = check.verbatim(in.redfish().system()),
                         .ca_file = check.verbatim(in.redfish().ca_file()),
                         .pin = check.verbatim(in.redfish().pin())};
  if (in.has_command())
    return CommandSwitch{.name = check.verbatim(in.command().name()),
                         .argument = check.verbatim(in.command().argument()),
                         .reads_state = in.command().reads_state()};
  check.require(in.has_none(), "kind of power switch");
  return std::monostate{};
}

}  // namespace wattle::platform
