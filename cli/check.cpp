#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/config_survey.hpp"
#include "cli/output.hpp"
#include "cli/text_argument.hpp"
#include "core/text.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/config/ci_config.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/config/job_file.hpp"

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

Result<Survey> check_job(const Source& source) {
  return platform::parse_job(source.text, source.name).map([](const JobSpec&) { return Survey{}; });
}

constexpr auto surveyed = [](const auto& config) { return survey(config); };

Result<Survey> check_agent(const Source& source) {
  return platform::parse_agent_config(source.toml, std::filesystem::absolute(source.name).parent_path())
      .map(surveyed);
}

Result<Survey> check_coordinator(const Source& source) {
  return platform::read_coordinator_config(source.toml).map(surveyed);
}

Result<Survey> check_inventory(const Source& source) {
  return platform::read_inventory(source.toml, source.name).map(surveyed);
}

Result<Survey> check_ci(const Source& source) {
  return platform::parse_ci_config(source.toml, std::filesystem::absolute(source.name).parent_path())
      .map(surveyed);
}

struct Kind {
  std::string_view name;
  std::string_view title;
  std::vector<std::string_view> own_keys;
  Result<Survey> (*check)(const Source&);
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

Result<Survey> check_file(const std::string& file, const Kind*& kind) {
  const auto given = read_text_argument(file);
  if (!given) return fail(given.error());
  auto toml = platform::TomlFile::parse(given->text, given->name);
  if (!toml) return fail(toml.error());
  const Source source{given->name, given->text, std::move(*toml)};
  if (kind == nullptr) kind = kind_of(source);
  if (kind != nullptr) return kind->check(source);
  return fail(fmt::format("{}: its keys do not show what kind of file it is", source.name), "",
              "a job needs a [[task]]; for a configuration, pass --as agent or --as coordinator");
}

std::vector<std::string> faults_of(const std::string& file, const Result<Survey>& checked) {
  std::vector<std::string> faults;
  std::istringstream lines(checked ? "" : describe(checked.error()));
  for (std::string line; std::getline(lines, line);) faults.push_back(printable(line));
  if (!checked) return faults;
  for (const std::string& fault : checked->faults)
    faults.push_back(printable(fmt::format("{}: {}", file, fault)));
  return faults;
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
    const Result<Survey> checked = check_file(file, kind);
    const std::vector<std::string> warnings = checked.value_or(Survey{}).warnings;
    const std::vector<std::string> faults = faults_of(file, checked);
    results.push_back({{"file", file},
                       {"kind", kind != nullptr ? Json(kind->name) : Json()},
                       {"ok", faults.empty()},
                       {"faults", faults},
                       {"warnings", warnings}});
    if (!faults.empty()) exit_code = exit_bad_input;
    if (globals.json) continue;
    if (faults.empty()) print_now(fmt::format("{}: a valid {}\n", printable(file), kind->title));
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
