#include "platform/config/meter_config.hpp"

#include <fmt/core.h>

#include "platform/config/values.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;

std::optional<EnergySource> read_source(const TomlTable& table) {
  std::vector<std::string_view> names{"auto"};
  names.insert(names.end(), energy_source_names.begin(), energy_source_names.end());
  const std::size_t place = table.choice("source", names).value_or(0);
  return place == 0 ? std::nullopt : std::optional(static_cast<EnergySource>(place - 1));
}

std::optional<PowerCurve> read_curve(const TomlTable& table) {
  bool given = false;
  const auto term = [&](std::string_view key) {
    given = given || table.has(key);
    return table.watts(key).value_or(Watts{});
  };
  const PowerCurve curve{term("idle"), term("cpu"), term("cpu_squared"), term("memory"), term("network")};
  if (!given) return std::nullopt;
  // Half of a measured curve and half of the default would describe no machine.
  table.require("idle", "\"60W\"");
  table.require("cpu", "\"120W\"");
  return curve;
}

std::optional<fs::path> read_gnn(const TomlTable& table, const fs::path& folder) {
  const std::optional<std::string> text = table.text("gnn");
  if (!text) return std::nullopt;
  return lower_case(*text) == "shipped" ? fs::path() : read_path(table, "gnn", folder);
}

Result<std::string> parse_pointer(std::string_view text) {
  bool sound = text.empty() || text.starts_with('/');
  for (std::size_t at = text.find('~'); at != std::string_view::npos; at = text.find('~', at + 1))
    sound = sound && is_among(text.substr(at, 2), {"~0", "~1"});
  if (sound) return std::string(text);
  return fail(in_quotes(text) + " is not a JSON pointer", {}, "write it like \"/meters/0/power\"");
}

void read_services(const TomlTable& table, const fs::path& folder, MeterConfig& meter) {
  WebService service{.user = table.text("user").value_or(""),
                     .password_file = read_path(table, "password_file", folder).value_or(""),
                     .ca_file = read_path(table, "ca_file", folder).value_or(""),
                     .pin = table.parsed("pin", parse_fingerprint).value_or("")};
  if (table.has("user") || table.has("password_file") || table.has("redfish")) {
    table.require("user", "\"wattle\"");
    table.require("password_file", "\"meter.password\"");
  }
  if (table.has("pin") && table.has("ca_file"))
    table.fault("pin", "with a pin, ca_file is not used", "keep one of the two");
  if (const auto url = table.parsed("url", parse_url)) {
    service.url = *url;
    meter.url = service;
    if (!url->secure && (table.has("pin") || table.has("ca_file")))
      table.fault("url", "plain HTTP has no certificate to check", "start it with https://");
  }
  if (const auto url = table.parsed("redfish", parse_url)) {
    service.url = *url;
    meter.redfish = service;
    if (!url->secure)
      table.fault("redfish", "the password would travel in the clear", "start it with https://");
  }
}

// A key that nothing reads would let the operator believe in a setting that is not there.
void check_combination(const TomlTable& table, const MeterConfig& meter) {
  const auto only_for = [&](std::initializer_list<std::string_view> keys, std::string_view one,
                            std::string_view other) {
    if (table.has(one) || table.has(other)) return;
    for (const std::string_view key : keys)
      if (table.has(key))
        table.fault(
            key, "nothing uses it",
            one == other ? fmt::format("set {} too", one) : fmt::format("set {} or {} too", one, other));
  };
  only_for({"user", "password_file", "ca_file", "pin"}, "url", "redfish");
  only_for({"pointer", "scale"}, "url", "command");
  only_for({"system", "chassis"}, "redfish", "redfish");

  std::string_view first;
  for (const std::string_view key : {"command", "url", "redfish", "hwmon"}) {
    if (!table.has(key)) continue;
    if (!first.empty())
      table.fault(key, fmt::format("{} describes a meter already", first), "keep one of the two");
    first = key;
  }
  if (meter.source == EnergySource::command) table.require("command", R"(["/usr/local/bin/read-plug"])");
  if (meter.source == EnergySource::url) table.require("url", "\"http://plug/status\"");
  if (meter.source == EnergySource::redfish) table.require("redfish", "\"https://bmc\"");
}

}  // namespace

std::optional<EnergySource> MeterConfig::described() const {
  if (!command.empty()) return EnergySource::command;
  if (url) return EnergySource::url;
  if (redfish) return EnergySource::redfish;
  return hwmon.empty() ? std::nullopt : std::optional(EnergySource::hwmon);
}

MeterConfig read_meter_config(const TomlTable& table, const fs::path& folder) {
  MeterConfig meter{.source = read_source(table),
                    .curve = read_curve(table),
                    .gnn = read_gnn(table, folder),
                    .interval = table.duration("interval"),
                    .gpus = table.boolean("gpus").value_or(true),
                    .command = read_command(table, "command"),
                    .hwmon = table.text("hwmon").value_or(""),
                    .pointer = table.parsed("pointer", parse_pointer),
                    .scale = table.number("scale", 1e-6, 1e6).value_or(1),
                    .system = table.text("system").value_or(""),
                    .chassis = table.text("chassis").value_or(""),
                    .ipmi = {table.list("ipmi_sensors").value_or(std::vector<std::string>{}),
                             table.boolean("trust_deactivated").value_or(false)}};
  if (meter.interval && (*meter.interval < 100ms || *meter.interval > 5min))
    table.fault("interval", "it is out of range", "choose from \"100ms\" to \"5m\"");
  read_services(table, folder, meter);
  check_combination(table, meter);
  return meter;
}

}  // namespace wattle::platform
