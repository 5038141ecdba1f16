#include <fmt/core.h>

#include <algorithm>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using report::Align;

std::string switch_of(const Json& power) {
  if (power.at("switch").is_null()) return "-";
  const char* state = !power.at("allowed").get<bool>() ? ", not allowed"
                      : power.at("proven").get<bool>() ? ""
                                                       : ", unproven";
  return cell(power.at("switch").at("kind")) + state;
}

std::string gpus_of(const Json& host) {
  return host.value("gpus", 0) == 0
             ? "-"
             : fmt::format("{}/{}", cell(host.at("gpus_claimed")), cell(host.at("gpus")));
}

std::string render(const Json& hosts) {
  const bool has_gpus =
      std::ranges::any_of(hosts, [](const Json& host) { return host.value("gpus", 0) > 0; });
  std::vector<report::Column> columns{
      {"HOST"}, {"STATE"}, {"TASKS", Align::right}, {"CORES", Align::right}, {"MEMORY", Align::right}};
  if (has_gpus) columns.push_back({"GPUS", Align::right});
  columns.insert(columns.end(), {{"SWITCH"}, {"TIME OFF", Align::right}, {"WHY"}});
  report::Table table(columns);
  for (const Json& host : hosts) {
    const bool joined = host.at("state") != "invited";
    std::vector cells{
        cell(host.at("name")),
        cell(host.at("state")) + (host.at("drained").get<bool>() ? ", drained" : "") +
            (host.value("closed_until", Json()).is_null() ? "" : ", closed"),
        cell(host.at("tasks")),
        joined ? fmt::format("{}/{}", cell(host.at("cores_claimed")), cell(host.at("cores"))) : "-",
        joined
            ? fmt::format("{}/{}", size_of(host.at("memory_claimed_bytes")), size_of(host.at("memory_bytes")))
            : "-"};
    if (has_gpus) cells.push_back(gpus_of(host));
    cells.insert(cells.end(),
                 {switch_of(host.at("power")), span_of(host.at("power").at("verified_off_seconds")),
                  cell(host.at("reason"))});
    table.add(cells);
  }
  return table.render();
}

}  // namespace

void add_hosts(Options wattle) {
  Options command = wattle.subcommand("hosts", "List the hosts, and why each is on or off");
  command.example(
      "  wattle hosts\n"
      "  wattle hosts --json | jq -r '.[].name'");
  command.on_run(
      [](const Globals& globals) { return show(globals, Client(globals).call("host.list"), render); });
}

}  // namespace wattle::cli
