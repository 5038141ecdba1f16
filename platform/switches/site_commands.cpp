#include "platform/switches/site_commands.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "platform/config/values.hpp"
#include "platform/process.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t longest_argument = 256;

// A daemon's working folder is nothing to rely on.
std::vector<std::string> read_program(const TomlTable& table, std::string_view key) {
  std::vector<std::string> argv = read_command(table, key);
  if (!argv.empty() && argv.front().find('/') != std::string::npos && !argv.front().starts_with('/'))
    table.fault(key, "the program's path is not absolute", "start it with /");
  return argv;
}

std::string list_line(std::string_view key, const std::vector<std::string>& words) {
  std::string items;
  for (const std::string& word : words) items += (items.empty() ? "" : ", ") + toml_string(word);
  return words.empty() ? "" : fmt::format("{} = [{}]\n", key, items);
}

Result<std::string> output_of(const std::vector<std::string>& argv, Duration timeout, std::string_view role,
                              const CommandSwitch& chosen, const std::string& host) {
  if (const auto valid = validate(chosen); !valid) return fail(valid.error());
  const auto exit = run({.argv = argv,
                         .env = {{"WATTLE_HOST", host}, {"WATTLE_SWITCH_ARGUMENT", chosen.argument}},
                         .deadline = timeout,
                         .most_output = 4_KiB});
  if (exit && exit->succeeded()) return exit->out;
  std::string what = fmt::format("the {} command of the switch {} failed", role, in_quotes(chosen.name));
  if (!exit) return fail(what, exit.error().what + ": " + exit.error().cause, exit.error().cure);
  if (exit->timed_out)
    return fail(what, "it was stopped after " + to_text(timeout), "check the device, or raise its `timeout`");
  const std::string_view last_line = split(trimmed(exit->err), '\n').back();
  return fail(what, fmt::format("it exited with {}{}{}", exit->code, last_line.empty() ? "" : ": ",
                                shortened(last_line, 200)));
}

}  // namespace

SiteSwitches read_site_switches(const TomlTable& root) {
  SiteSwitches switches;
  for (const TomlTable& table : root.tables("switch")) {
    table.require("name", "\"strip\"");
    table.require("on", R"(["/usr/local/bin/strip", "on"])");
    SiteCommands commands{.on = read_program(table, "on"), .status = read_program(table, "status")};
    commands.timeout = table.duration("timeout").value_or(commands.timeout);
    if (commands.timeout < 100ms || commands.timeout > 10min)
      table.fault("timeout", "it is out of range", R"(choose from "100ms" to "10m")");
    const auto name = table.text("name");
    if (!name) continue;
    if (!is_name(*name))
      table.fault("name", in_quotes(*name) + " is not a name", "use letters, digits, '.', '_' and '-'");
    if (!switches.emplace(*name, std::move(commands)).second)
      table.fault("name", "another switch has it", "give each its own");
  }
  return switches;
}

std::string to_toml(const SiteSwitches& switches) {
  std::string text;
  for (const auto& [name, commands] : switches) {
    text += fmt::format("\n[[switch]]\nname = {}\n{}{}timeout = \"{}\"\n", toml_string(name),
                        list_line("on", commands.on), list_line("status", commands.status),
                        to_text(commands.timeout));
  }
  return text;
}

Result<SiteCommands> commands_of(const CommandSwitch& chosen, const SiteSwitches& switches) {
  const auto found = switches.find(chosen.name);
  if (found == switches.end()) {
    std::string names;
    for (const auto& entry : switches) names += (names.empty() ? "" : ", ") + entry.first;
    return fail("there is no switch " + in_quotes(chosen.name), names.empty() ? "" : "there is only " + names,
                "describe it as a [[switch]] in the coordinator's file, and reload the coordinator");
  }
  if (chosen.reads_state && found->second.status.empty())
    return fail("the switch " + in_quotes(chosen.name) + " has lost its status command", {},
                "put that back, or run `wattle host set --switch` and the power test again");
  return found->second;
}

Result<> validate(const CommandSwitch& chosen) {
  const std::string& argument = chosen.argument;
  if (argument.size() <= longest_argument && !argument.starts_with('-') && printable(argument) == argument)
    return {};
  return fail(in_quotes(argument) + " cannot be a switch's argument", {},
              fmt::format("give up to {} bytes of plain text that do not start with '-'", longest_argument));
}

Result<> power_on(const CommandSwitch& chosen, const SiteSwitches& switches, const std::string& host) {
  // A host that is off must come back, whatever became of the status command.
  return commands_of({.name = chosen.name}, switches)
      .and_then([&](const SiteCommands& its) { return output_of(its.on, its.timeout, "on", chosen, host); })
      .map([](const std::string&) {});
}

Result<bool> is_on(const CommandSwitch& chosen, const SiteSwitches& switches, const std::string& host) {
  const auto said = commands_of({.name = chosen.name, .reads_state = true}, switches)
                        .and_then([&](const SiteCommands& its) {
                          return output_of(its.status, its.timeout, "status", chosen, host);
                        });
  if (!said) return fail(said.error());
  const std::string state = lower_case(trimmed(*said));
  if (is_among(state, {"on", "off"})) return state == "on";
  return fail("cannot read the power state from the switch " + in_quotes(chosen.name),
              "its status command prints " + in_quotes(trimmed(*said)),
              R"(have it print only "on" or "off")");
}

}  // namespace wattle::platform
