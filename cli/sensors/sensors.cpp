#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/or_null.hpp"
#include "cli/output.hpp"
#include "cli/sensors/checks.hpp"
#include "core/text.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using agent::Inventory;
using Role = agent::RaplZone::Role;

Json as_json(const Inventory& inventory) {
  Json sensors = Json::array();
  for (const Inventory::Sensor& sensor : inventory.sensors)
    sensors.push_back({{"source", sensor.source},
                       {"name", sensor.name},
                       {"scope", sensor.scope},
                       {"watts", sensor.power ? Json(sensor.power->watts.value) : Json()},
                       {"detail", or_null(sensor.power ? sensor.power->detail : "")},
                       {"chosen", sensor.chosen},
                       {"why_not", or_null(sensor.why_not)},
                       {"trouble", or_null(sensor.power ? "" : describe(sensor.power.error()))}});
  Json zones = Json::array();
  for (const Inventory::Zone& each : inventory.zones)
    zones.push_back({{"name", each.zone.name()},
                     {"path", each.zone.path.string()},
                     {"counted", each.zone.role == Role::counted},
                     {"package", each.zone.package},
                     {"watts", each.watts ? Json(each.watts->value) : Json()}});
  return {{"source", name_of(inventory.source)},
          {"scope", name_of(inventory.source == EnergySource::rapl ? EnergyScope::cpu : EnergyScope::host)},
          {"sensors", sensors},
          {"zones", zones}};
}

std::string watts_cell(std::optional<Watts> watts) {
  return watts ? fmt::format("{:.1f}", watts->value) : "-";
}

std::string sensor_table(const std::vector<Inventory::Sensor>& sensors) {
  report::Table table({{"SOURCE"}, {"SENSOR"}, {"SCOPE"}, {"WATTS", report::Align::right}, {"CHOSEN"}});
  std::string troubles;
  for (const Inventory::Sensor& sensor : sensors) {
    const std::string detail = sensor.power ? sensor.power->detail : "";
    table.add({sensor.source, sensor.name + (detail.empty() ? "" : " (" + detail + ")"), sensor.scope,
               watts_cell(sensor.power ? std::optional(sensor.power->watts) : std::nullopt),
               sensor.chosen ? "yes" : "no: " + sensor.why_not});
    if (!sensor.power)
      troubles += fmt::format("{}: {}\n", sensor.source, printable(describe(sensor.power.error())));
  }
  return table.render() + (troubles.empty() ? "" : "\n" + troubles);
}

std::string zone_table(const std::vector<Inventory::Zone>& zones) {
  report::Table table({{"RAPL ZONE"}, {"FOLDER"}, {"WATTS", report::Align::right}, {"COUNTED"}});
  for (const auto& [zone, watts] : zones) {
    const char* counted = zone.role == Role::counted ? "yes" : "no: another zone includes it";
    table.add({zone.name() == zone.package ? zone.package : zone.package + "/" + zone.name(),
               zone.path.filename().string(), watts_cell(watts),
               zone.role == Role::platform ? "no: it overlaps the others, and is shown apart" : counted});
  }
  return table.render();
}

std::string as_text(const Inventory& inventory) {
  std::string text = inventory.sensors.empty() ? "No sensor was found.\n" : sensor_table(inventory.sensors);
  if (!inventory.zones.empty()) text += "\n" + zone_table(inventory.zones);
  if (inventory.source == EnergySource::model)
    text += "\nEnergy is estimated from a power curve. `wattle doctor` says how to get it measured.\n";
  return text;
}

Status list_sensors(const Globals& globals, const LocalFlags& flags) {
  const auto setup = read_local_setup(flags);
  if (!setup) return failed(setup.error());
  const Inventory inventory = take_inventory(*setup);
  if (globals.json)
    print_json(as_json(inventory));
  else
    print_now(as_text(inventory));
  return 0;
}

}  // namespace

void add_sensors(Options wattle) {
  Options command = wattle.subcommand("sensors", "List this host's power sensors, and which one is used");
  auto& flags = command.state<LocalFlags>();
  add_local_flags(command, flags);
  command.example("  sudo wattle sensors");
  command.on_run([&](const Globals& globals) { return list_sensors(globals, flags); });
}

}  // namespace wattle::cli
