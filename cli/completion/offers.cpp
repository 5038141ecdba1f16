#include "cli/completion/offers.hpp"

#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/output.hpp"
#include "coordinator/logic/migration/policy.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/power/policy.hpp"
#include "coordinator/logic/settings.hpp"
#include "core/energy.hpp"
#include "core/policy_names.hpp"
#include "core/text.hpp"
#include "report/energy_report.hpp"
#include "sim/inputs/generator.hpp"

namespace wattle::cli {
namespace {

using Candidates = std::vector<Candidate>;

constexpr Duration patience = 300ms;
constexpr int most_jobs = 100;

template <class Words = std::initializer_list<std::string_view>>
Candidates plain(const Words& words) {
  Candidates candidates;
  for (const std::string_view word : words)
    candidates.push_back({word == "label" ? "label=" : std::string(word)});
  return candidates;
}

Candidates operator+(Candidates first, const Candidates& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Json ask(const Globals& globals, std::string_view command, const Json& fields) {
  return Client::impatient(globals, patience).call(command, fields).value_or(Json::array());
}

// Only plain names pass, so no shell has anything to quote.
Candidates named(const Json& entries, const char* key, const std::function<std::string(const Json&)>& help) {
  Candidates candidates;
  for (const Json& entry : entries)
    if (const std::string word = cell(entry.at(key)); is_name(word))
      candidates.push_back({word, help(entry)});
  return candidates;
}

Candidates hosts(const Globals& globals) {
  return named(ask(globals, "host.list", Json::object()), "name",
               [](const Json& host) { return cell(host.at("state")); });
}

Candidates jobs(const Globals& globals, bool unfinished) {
  return named(
      ask(globals, "job.list", {{"unfinished", unfinished}, {"most", most_jobs}}), "id",
      [](const Json& job) { return fmt::format("{}, {}", cell(job.at("name")), cell(job.at("state"))); });
}

Candidates setting_names(std::string_view suffix) {
  Candidates candidates;
  for (const auto& key : coordinator::setting_keys())
    candidates.push_back({fmt::format("{}{}", key.name, suffix), std::string(key.help)});
  return candidates;
}

Candidates policies(std::string_view kind) {
  if (kind == "placement") return plain(coordinator::placement_policy_names());
  if (kind == "scaling") return plain(scaling_policy_names);
  if (kind == "migration") return plain(coordinator::migration_policy_names());
  return kind == "idle" ? plain(coordinator::idle_policy_names()) : Candidates{};
}

Candidates setting_values(std::string_view name) {
  Candidates values = name == "mode" ? plain({"act", "advise"}) : policies(name);
  for (const auto& key : coordinator::setting_keys()) {
    if (key.name != name) continue;
    const std::string usual = key.get({});
    std::erase_if(values, [&](const Candidate& value) { return value.word == usual; });
    values.push_back({usual, "the default"});
  }
  return values;
}

Offer assignments(std::string_view typed) {
  const std::size_t equals = typed.find('=');
  if (equals == std::string_view::npos) return {.candidates = setting_names("=")};
  return {.candidates = setting_values(typed.substr(0, equals)),
          .kept = std::string(typed.substr(0, equals + 1))};
}

Offer inputs(std::string_view typed) {
  constexpr std::string_view generated = "generate:";
  if (!typed.starts_with(generated)) return {Offer::Kind::files};
  return {.candidates = plain(sim::workload_kinds), .kept = std::string(generated)};
}

/// `place` is like "report --by".
Candidates fixed_choices(std::string_view place) {
  if (place == "run --migrate") return plain({"never", "restart", "checkpoint"});
  if (place == "key add --role") return plain({"view", "submit", "operate"});
  if (place == "check --as") return plain({"job", "agent", "coordinator", "inventory", "ci"});
  if (place == "audit --by") return plain({"container", "image", "project", "label"});
  if (place == "report --by") return plain(report::grouping_names);
  if (place == "report --carbon-method") return plain({"location", "market"});
  if (place == "generate KIND") return plain(sim::workload_kinds);
  if (place == "completion SHELL") return plain({"bash", "zsh", "fish"});
  if (place == "policy set KEY") return setting_names("");
  return place.ends_with(" --source") ? plain({"auto"}) + plain(energy_source_names) : Candidates{};
}

Candidates words_for(const Blank& blank, std::string_view place) {
  const std::string& name = blank.option.names.back();
  if (place == "policy set VALUE") return setting_values(blank.arguments.front());
  if (name == "JOB-or-HOST") return jobs(blank.globals, false) + hosts(blank.globals);
  if (name.starts_with("--after")) return jobs(blank.globals, true);
  if (name == "JOB" || name == "--job")
    return jobs(blank.globals, is_among(blank.command.name, {"cancel", "exec"}));
  if (name == "--host" || name == "HOST-or-LABEL" || (name == "NAME" && place != "host add NAME"))
    return hosts(blank.globals);
  return fixed_choices(place);
}

}  // namespace

Offer offer_for(const Blank& blank) {
  const std::string& name = blank.option.names.back();
  const std::string& value = name.starts_with('-') ? blank.option.value : name;
  const std::string& path = blank.command.path;
  const std::string place = fmt::format("{} {}", path.substr(path.find(' ') + 1), name);

  if (is_among(value, {"FILE", "PATH", "RATE", "SOCKET", "COMMAND"}) || value.starts_with("OUT."))
    return {Offer::Kind::files};
  if (value == "DIR") return {Offer::Kind::folders};
  if (value == "INPUT") return inputs(blank.typed);
  if (name == "--set") return assignments(blank.typed);
  if (value.starts_with("POLICY")) {
    const std::size_t listed = value.ends_with(",...") ? blank.typed.rfind(',') + 1 : 0;
    return {.candidates = policies(name.substr(2)), .kept = std::string(blank.typed.substr(0, listed))};
  }
  return {.candidates = words_for(blank, place)};
}

}  // namespace wattle::cli
