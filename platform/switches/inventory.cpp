#include "platform/switches/inventory.hpp"

#include <fmt/core.h>

#include <set>

#include "core/text.hpp"
#include "platform/config/values.hpp"
#include "platform/transport/address.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t current_version = 1;

std::string line(std::string_view key, std::string_view value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(value));
}

std::string lines_of(std::monostate /*none*/) { return {}; }

std::string lines_of(const IpmiSwitch& bmc) {
  return line("ipmi", to_text(Address{bmc.address, bmc.port})) + line("user", bmc.user) +
         line("password_file", bmc.password_file) +
         (bmc.cipher_suite == 0 ? "" : fmt::format("cipher_suite = {}\n", bmc.cipher_suite));
}

std::string lines_of(const RedfishSwitch& bmc) {
  return line("redfish", bmc.url) + line("user", bmc.user) + line("password_file", bmc.password_file) +
         line("system", bmc.system) + line("ca_file", bmc.ca_file) + line("pin", bmc.pin);
}

std::string lines_of(const WakeOnLanSwitch& target) {
  return line("wol", target.mac) + line("address", to_text(Address{target.address, target.port}));
}

std::string lines_of(const CommandSwitch& chosen) {
  return line("switch", chosen.name) + line("argument", chosen.argument);
}

// A bare IPv6 address has colons of its own.
template <std::uint16_t usual_port>
Result<Address> parse_with_optional_port(std::string_view text) {
  if (is_host(text)) return Address{std::string(text), usual_port};
  return parse_address(text);
}

std::string required(const TomlTable& table, std::string_view key, std::string_view example) {
  table.require(key, example);
  return table.text(key).value_or("");
}

std::string password_file(const TomlTable& table, const fs::path& folder) {
  table.require("password_file", "\"bmc.password\"");
  return read_path(table, "password_file", folder).value_or("");
}

PowerSwitch read_switch(const TomlTable& table, const fs::path& folder, const SiteSwitches& site) {
  std::string_view kind;
  for (const std::string_view key : {"ipmi", "redfish", "wol", "switch"}) {
    if (!table.has(key)) continue;
    if (!kind.empty()) table.fault(key, fmt::format("{} is its switch already", kind), "keep one of the two");
    kind = key;
  }
  if (kind == "ipmi") {
    const Address address = table.parsed("ipmi", parse_with_optional_port<623>).value_or(Address{});
    return IpmiSwitch{address.host, address.port, required(table, "user", "\"wattle\""),
                      password_file(table, folder),
                      static_cast<int>(table.integer("cipher_suite", 0, 17).value_or(0))};
  }
  if (kind == "redfish") {
    return RedfishSwitch{.url = table.text("redfish").value_or(""),
                         .user = required(table, "user", "\"wattle\""),
                         .password_file = password_file(table, folder),
                         .system = table.text("system").value_or(""),
                         .ca_file = read_path(table, "ca_file", folder).value_or(""),
                         .pin = table.text("pin").value_or("")};
  }
  if (kind == "wol") {
    table.require("address", "\"192.168.1.255\"");
    const Address address = table.parsed("address", parse_with_optional_port<9>).value_or(Address{});
    return WakeOnLanSwitch{table.text("wol").value_or(""), address.host, address.port};
  }
  if (kind.empty()) return {};
  const std::string name = table.text("switch").value_or("");
  const auto as_text = +[](std::string_view text) -> Result<std::string> { return std::string(text); };
  return CommandSwitch{name, table.parsed("argument", as_text).value_or(""),
                       site.contains(name) && !site.at(name).status.empty()};
}

}  // namespace

std::string to_toml(const Inventory& inventory) {
  std::string text = fmt::format(
      "# What `wattle wake` needs while the coordinator is down. The coordinator rewrites this file, so "
      "edit\n"
      "# only a copy, and name that with --inventory.\nversion = {}\n{}",
      current_version, to_toml(inventory.site));
  for (const Inventory::Host& host : inventory.hosts) {
    text += "\n[[host]]\n" + line("name", host.name) +
            std::visit([](const auto& each) { return lines_of(each); }, host.power_switch);
  }
  return text;
}

Result<Inventory> read_inventory(const TomlFile& file, const fs::path& path) {
  const TomlTable root = file.root();
  if (const auto version = root.integer("version", 1, 1'000'000); version > current_version)
    return fail(fmt::format("{} is an inventory of version {}", printable(path.native()), *version), {},
                "use a newer wattle");

  Inventory inventory{.site = read_site_switches(root)};
  std::error_code ignored;
  const fs::path folder = fs::absolute(path, ignored).parent_path();
  std::set<std::string> names;
  for (const TomlTable& table : root.tables("host")) {
    const std::string name = required(table, "name", "\"node1\"");
    if (table.has("name") && !is_name(name))
      table.fault("name", in_quotes(name) + " is not a name", "use letters, digits, '.', '_' and '-'");
    if (!name.empty() && !names.insert(name).second)
      table.fault("name", "another host has it", "list each host once");
    inventory.hosts.push_back({name, read_switch(table, folder, inventory.site)});
  }
  return file.finish().map([&] { return inventory; });
}

}  // namespace wattle::platform
