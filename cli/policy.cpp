#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

struct Setting {
  std::string key;
  std::string value;
};

std::string render(const Json& settings) {
  report::Table table({{"KEY"}, {"VALUE"}, {"DEFAULT"}, {"MEANING"}});
  for (const Json& setting : settings) {
    table.add({cell(setting.at("key")), cell(setting.at("value")), cell(setting.at("default")),
               cell(setting.at("help"))});
  }
  return table.render();
}

std::string render_one(const Json& setting) {
  return fmt::format("{} = {}\n", cell(setting.at("key")), cell(setting.at("value")));
}

}  // namespace

void add_policy(Options wattle) {
  Options policy = wattle.subcommand("policy", "Show or change the policies and guard rails");
  policy.example(
      "  wattle policy show\n"
      "  wattle policy set mode advise");

  Options list = policy.subcommand("show", "List every setting");
  list.example("  wattle policy show");
  list.on_run(
      [](const Globals& globals) { return show(globals, Client(globals).call("policy.show"), render); });

  Options set = policy.subcommand("set", "Change a setting; it is stored, and takes effect at once");
  auto& setting = set.state<Setting>();
  set.argument("KEY", setting.key, "As `wattle policy show` lists them");
  set.argument("VALUE", setting.value, "The new value");
  set.example("  wattle policy set power.idle_time 15m");
  set.on_run([&](const Globals& globals) {
    return show(globals, Client(globals).call("policy.set", {{"key", setting.key}, {"value", setting.value}}),
                render_one);
  });
}

}  // namespace wattle::cli
