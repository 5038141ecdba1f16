#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/config_warnings.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/config/ci_config.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/config/job_file.hpp"
#include "platform/files.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::vector<std::string> files;
  std::string kind;
};

struct Source {
  std::string name;
  std::string text;
  platform::TomlFile toml;
};

using Warnings = std::vector<std::string>;

Result<Warnings> check_job(const Source& source) {
  return platform::parse_job(source.text, source.name).map([](const JobSpec&) { return Warnings{}; });
}

Result<Warnings> check_agent(const Source& source) {
  const auto config =
      platform::parse_agent_config(source.toml, std::filesystem::absolute(source.name).parent_path());
  return config.map([](const auto& sound) { return warnings_about(sound); });
}

Result<Warnings> check_coordinator(const Source& source) {
  return platform::read_coordinator_config(source.toml).map([](const auto& sound) {
    return warnings_about(sound);
  });
}

Result<Warnings> check_inventory(const Source& source) {
  return platform::read_inventory(source.toml, source.name).map([](const auto& sound) {
    return warnings_about(sound);
  });
}

Result<Warnings> check_ci(const Source& source) {
  return platform::parse_ci_config(source.toml, std::filesystem::absolute(source.name).parent_path())
      .map([](const auto& sound) { return warnings_about(sound); });
}

struct Kind {
  std::string_view name;
  std::string_view title;
  std::vector<std::string_view> own_keys;
  Result<Warnings> (*check)(const Source&);
};

const std::array<Kind, 5>& kinds() {
  static const std::array<Kind, 5> table{{
      {"job",
       "job file",
       {"task", "link", "name", "kind", "deadline", "on_full", "priority", "after", "after_any",
        "max_parallel"},
       check_job},
      {"agent",
       "agent configuration",
       {"cluster", "host", "engine", "scaling", "meter", "power", "readiness", "migration", "allow",
        "metrics"},
       check_agent},
      {"coordinator",
       "coordinator configuration",
       {"listen", "advertise", "socket", "access", "logs", "grid", "models", "switch", "cap", "store"},
       check_coordinator},
      {"inventory", "inventory", {"version", "host", "switch"}, check_inventory},
      {"ci", "CI configuration", {"gitlab", "github", "pool", "paused_file"}, check_ci},
  }};
  return table;
}

// The kind whose keys it has most of; failing that, the one in its name.
const Kind* kind_of(const Source& source) {
  const std::vector<std::string> keys = source.toml.top_level_keys();
  const std::string base_name = std::filesystem::path(source.name).filename();
  const auto score = [&](const Kind& kind) {
    const auto is_own = [&](const std::string& key) { return !nearest(key, kind.own_keys).empty(); };
    return 2 * std::count_if(keys.begin(), keys.end(), is_own) +
           (base_name.find(kind.name) == std::string::npos ? 0 : 1);
  };
  const Kind& best = *std::max_element(kinds().begin(), kinds().end(),
                                       [&](const Kind& a, const Kind& b) { return score(a) < score(b); });
  return score(best) > 0 ? &best : nullptr;
}

Result<Warnings> check_file(const std::string& file, const Kind*& kind) {
  const std::string name = file == "-" ? "<stdin>" : file;
  auto text = platform::read_text_file(file == "-" ? "/dev/stdin" : file);
  if (!text) return fail(text.error());
  auto toml = platform::TomlFile::parse(*text, name);
  if (!toml) return fail(toml.error());
  const Source source{name, std::move(*text), std::move(*toml)};
  if (kind == nullptr) kind = kind_of(source);
  if (kind != nullptr) return kind->check(source);
  return fail(fmt::format("{}: its keys do not show what kind of file it is", name), "",
              "a job needs a [[task]]; for a configuration, pass --as agent or --as coordinator");
}

Status check(const Globals& globals, const Arguments& arguments) {
  const auto* named = std::find_if(kinds().begin(), kinds().end(),
                                   [&](const Kind& kind) { return kind.name == arguments.kind; });
  if (named == kinds().end() && !arguments.kind.empty())
    return bad_input({"--as takes job, agent, coordinator, inventory or ci"});

  int exit_code = 0;
  Json results = Json::array();
  for (const std::string& file : arguments.files) {
    const Kind* kind = named == kinds().end() ? nullptr : named;
    const Result<Warnings> checked = check_file(file, kind);
    const Warnings warnings = checked.value_or(Warnings{});
    std::vector<std::string> faults;
    std::istringstream lines(checked ? "" : describe(checked.error()));
    for (std::string line; std::getline(lines, line);) faults.push_back(printable(line));
    results.push_back({{"file", file},
                       {"kind", kind != nullptr ? Json(kind->name) : Json()},
                       {"ok", faults.empty()},
                       {"faults", faults},
                       {"warnings", warnings}});
    if (!checked) exit_code = exit_bad_input;
    if (globals.json) continue;
    if (checked) print_now(fmt::format("{}: a valid {}\n", printable(file), kind->title));
    for (const std::string& fault : faults) fmt::print(stderr, "{}\n", fault);
    for (const std::string& warning : warnings)
      fmt::print(stderr, "{}: warning: {}\n", printable(file), printable(warning));
  }
  if (globals.json) print_json(results);
  return exit_code;
}

}  // namespace

void add_check(Options wattle) {
  Options command =
      wattle.subcommand("check", "Find every fault in job files and configurations; needs no coordinator");
  auto& arguments = command.state<Arguments>();
  command.arguments("FILE", arguments.files, "TOML files, or - for standard input");
  command.value("--as", arguments.kind, "KIND",
                "job, agent, coordinator, inventory or ci; by default its keys tell");
  command.example("  wattle check render.toml /etc/wattle/agent.toml");
  command.on_run([&](const Globals& globals) { return check(globals, arguments); });
}

}  // namespace wattle::cli
