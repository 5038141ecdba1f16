#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using report::Align;

// Each as "held/cap", or without a cap just what is held.
std::vector<std::string> holdings_of(const Json& holder) {
  std::vector<std::string> cells{cell(holder.at("name"))};
  const Json& cap = holder.at("cap");
  for (const std::string key : {"tasks", "cores", "memory_bytes", "gpus"}) {
    const auto spell = key == "memory_bytes" ? size_of : cell;
    cells.push_back(spell(holder.at("held").at(key)) +
                    (cap.is_null() || cap.at(key).is_null() ? "" : '/' + spell(cap.at(key))));
  }
  return cells;
}

std::string render(const Json& answer) {
  std::vector<report::Column> columns{{"GROUP"},
                                      {"TASKS", Align::right},
                                      {"CORES", Align::right},
                                      {"MEMORY", Align::right},
                                      {"GPUS", Align::right}};
  report::Table groups(columns);
  for (const Json& group : answer.at("groups")) groups.add(holdings_of(group));

  columns.front() = {"USER"};
  columns.insert(columns.end(),
                 {{"WAITING", Align::right}, {"RECENT USE", Align::right}, {"GPU ENERGY", Align::right}});
  report::Table users(columns);
  for (const Json& user : answer.at("users")) {
    std::vector<std::string> cells = holdings_of(user);
    const Joules gpus{user.at("gpu_joules")};
    cells.insert(cells.end(), {cell(user.at("tasks_waiting")),
                               fmt::format("{:.1f}%", 100 * user.at("recent_share").get<double>()),
                               gpus > Joules{} ? rounded(gpus) : "-"});
    users.add(cells);
  }
  return users.render() + (answer.at("groups").empty() ? "" : '\n' + groups.render());
}

}  // namespace

void add_users(Options wattle) {
  Options command = wattle.subcommand(
      "users", "List users in the order of their turns, with what they hold and their caps");
  command.example("  wattle users");
  command.on_run([](const Globals& globals) { return show(globals, Client(globals).call("users"), render); });
}

}  // namespace wattle::cli
