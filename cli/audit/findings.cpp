#include "cli/audit/findings.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "agent/host/accounting/open.hpp"
#include "cli/or_null.hpp"
#include "core/text.hpp"
#include "platform/user_name.hpp"
#include "report/numbers.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

using agent::Spent;
using agent::Tally;
using By = AuditGrouping::By;
using report::Align;

constexpr std::array<std::string_view, 4> grouping_names{"container", "image", "project", "label"};
constexpr std::array<std::string_view, 4> idle_basis_names{"configured", "seen", "fitted", "assumed"};

struct Group {
  std::string key;  ///< Empty for the containers that have none.
  std::size_t containers = 0;
  Spent spent;
};

std::string key_of(const agent::Identity& who, const AuditGrouping& grouping) {
  switch (grouping.by) {
    case By::container: return who.name;
    case By::image: return who.image;
    case By::project: return agent::compose_project(who.labels);
    case By::label: break;
  }
  const auto found = who.labels.find(grouping.label);
  return found == who.labels.end() ? "" : found->second;
}

bool costs_more(const Spent& a, const Spent& b) {
  return std::pair(a.energy, a.cpu) > std::pair(b.energy, b.cpu);
}

std::vector<Group> groups_of(const AuditFindings& findings) {
  std::map<std::string, Group> by_key;
  for (const Tally::Container& container : findings.tally.containers) {
    Group& group = by_key[key_of(*container.who, findings.grouping)];
    ++group.containers;
    group.spent += container.spent;
  }
  std::vector<Group> groups;
  groups.reserve(by_key.size());
  for (const auto& [key, group] : by_key) groups.push_back({key, group.containers, group.spent});
  std::ranges::stable_sort(groups, costs_more, &Group::spent);
  return groups;
}

Spent system_of(const Tally& tally) {
  Spent system{tally.busy, tally.energy.value_or(HostEnergy{}).system};
  for (const Tally::Container& container : tally.containers)
    system.cpu -= std::min(system.cpu, container.spent.cpu);
  return system;
}

// At the mean price of a core-second, since its CPU time is known only at its end.
Spent spent_by(const AuditFindings::Command& command, const Tally& tally) {
  const CoreSeconds cpu = command.end.cpu;
  return {cpu, cpu > CoreSeconds{} ? tally.active * (cpu / std::max(tally.busy, cpu)) : Joules{}};
}

std::string user_name(std::uint32_t uid) { return platform::user_name(uid).value_or(std::to_string(uid)); }

Json with_figures(Json object, const Spent& spent, const Tally& tally) {
  object["cpu_seconds"] = spent.cpu.value;
  object["joules"] = tally.energy ? Json(spent.energy.value) : Json();
  object["watts"] = tally.energy ? Json((spent.energy / tally.energy->metered).value) : Json();
  return object;
}

Json containers_json(const Tally& tally) {
  std::vector<Tally::Container> sorted = tally.containers;
  std::ranges::stable_sort(sorted, costs_more, &Tally::Container::spent);
  Json containers = Json::array();
  for (const auto& [who, spent] : sorted)
    containers.push_back(with_figures({{"name", who->name},
                                       {"id", who->id},
                                       {"image", or_null(who->image)},
                                       {"project", or_null(agent::compose_project(who->labels))},
                                       {"labels", who->labels}},
                                      spent, tally));
  return containers;
}

std::string heading_of(const AuditGrouping& grouping) {
  if (grouping.by == By::label) return printable(grouping.label);
  std::string heading(grouping_names.at(static_cast<std::size_t>(grouping.by)));
  for (char& letter : heading) letter = static_cast<char>(letter - 'a' + 'A');
  return heading;
}

std::string table_of(const AuditFindings& findings) {
  const Tally& tally = findings.tally;
  const HostEnergy energy = tally.energy.value_or(HostEnergy{});
  const std::string heading = heading_of(findings.grouping);
  report::Table table({{heading},
                       {"WATTS", Align::right},
                       {"ENERGY", Align::right},
                       {"SHARE", Align::right},
                       {"CORES", Align::right}});
  const auto add = [&](const std::string& name, const Spent& spent, bool has_cpu = true) {
    table.add({name, watts_cell(tally, spent.energy), tally.energy ? rounded(spent.energy) : "-",
               energy.total() > Joules{} ? report::percent(spent.energy / energy.total()) : "-",
               has_cpu ? fmt::format("{:.2f}", spent.cpu.value / to_seconds(tally.span)) : ""});
  };
  for (const Group& group : groups_of(findings)) {
    if (findings.command && group.spent.cpu <= CoreSeconds{}) continue;
    const std::string name = group.key.empty() ? "(none)" : group.key;
    add(group.containers > 1 ? fmt::format("{} ({} containers)", name, group.containers) : name, group.spent);
  }
  const Spent system = system_of(tally);
  add("(system)", system);
  // Inside a container, the command is part of that, and not of the system.
  if (findings.command)
    if (const Spent spent = spent_by(*findings.command, tally); spent.energy <= system.energy * 1.001)
      add("  of it, the command", spent);
  for (const auto& [uid, spent] : tally.users)
    if (!findings.command && spent.cpu > CoreSeconds{}) add("  of it, user " + user_name(uid), spent);
  add("(idle)", {.energy = energy.idle}, false);
  add(findings.origin.scope == EnergyScope::cpu ? "total, CPU only" : "total, whole host",
      {tally.busy, energy.total()});
  return table.render();
}

std::string notes_of(const AuditFindings& findings) {
  const Tally& tally = findings.tally;
  const Origin& origin = findings.origin;
  std::string notes;
  if (findings.cpus)
    notes +=
        fmt::format("Of the total, RAPL counted {} in the CPUs and their memory.\n", rounded(*findings.cpus));
  if (tally.gpus)
    notes += fmt::format("The GPUs used {}, {}.\n", rounded(*tally.gpus),
                         origin.scope == EnergyScope::host && origin.source != EnergySource::model
                             ? "which is part of the total"
                             : "which is not in the total");
  if (tally.energy && tally.energy->metered < tally.span * 0.99)
    notes += fmt::format("The meter gave readings for {} of the time, and the energy covers only that.\n",
                         report::percent(to_seconds(tally.energy->metered) / to_seconds(tally.span)));
  if (origin.source == EnergySource::model)
    notes += "No sensor was read, so these are estimates. `wattle doctor` tells how to get one.\n";
  else if (tally.energy && origin.idle_basis == agent::IdleBasis::assumed)
    notes += "The host has not been seen at rest, so idle is taken as the idle cores' share of the total.\n";
  for (const Error& error : findings.shortcomings) notes += "Note: " + printable(describe(error)) + '\n';
  return notes.empty() ? notes : '\n' + notes;
}

}  // namespace

Result<AuditGrouping> AuditGrouping::parse(std::string_view text) {
  const std::size_t mark = text.find_first_of("=:");
  const std::string name = lower_case(text.substr(0, mark));
  const auto* const found = std::ranges::find(grouping_names, name);
  AuditGrouping grouping{static_cast<By>(found - grouping_names.begin()),
                         std::string(mark == std::string_view::npos ? "" : text.substr(mark + 1))};
  if (found != grouping_names.end() && (grouping.by == By::label) != grouping.label.empty()) return grouping;
  return fail("--by: cannot group by " + in_quotes(text), "",
              "choose container, image, project or label=NAME");
}

Origin Origin::of(const agent::Sampler& sampler) {
  const agent::Meter& meter = sampler.meter();
  return {meter.source(), meter.scope(), meter.idle_basis(), agent::describe_origin(sampler)};
}

std::string watts_cell(const Tally& tally, Joules energy) {
  if (!tally.energy) return "-";
  return fmt::format("{:.2f}", (energy / tally.energy->metered).value);
}

Json as_json(const AuditFindings& findings) {
  const Tally& tally = findings.tally;
  const HostEnergy energy = tally.energy.value_or(HostEnergy{});
  const auto joules = [&](Joules amount) { return tally.energy ? Json(amount.value) : Json(); };
  Json json{{"end", to_text(tally.end)},
            {"seconds", to_seconds(tally.span)},
            {"metered_seconds", to_seconds(energy.metered)},
            {"source", name_of(findings.origin.source)},
            {"scope", name_of(findings.origin.scope)},
            {"idle_basis", idle_basis_names.at(static_cast<std::size_t>(findings.origin.idle_basis))},
            {"total_joules", joules(energy.total())},
            {"containers_joules", joules(energy.containers)},
            {"system_joules", joules(energy.system)},
            {"idle_joules", joules(energy.idle)},
            {"watts", tally.energy ? Json((energy.total() / energy.metered).value) : Json()},
            {"rapl_joules", findings.cpus ? Json(findings.cpus->value) : Json()},
            {"gpu_joules", tally.gpus ? Json(tally.gpus->value) : Json()},
            {"cpu_seconds", tally.busy.value},
            {"containers", containers_json(tally)},
            {"by", grouping_names.at(static_cast<std::size_t>(findings.grouping.by))},
            {"groups", Json::array()},
            {"users", Json::array()},
            {"warnings", Json::array()}};
  for (const Group& group : groups_of(findings))
    json["groups"].push_back(
        with_figures({{"key", or_null(group.key)}, {"containers", group.containers}}, group.spent, tally));
  for (const auto& [uid, spent] : tally.users)
    json["users"].push_back(with_figures({{"name", user_name(uid)}, {"uid", uid}}, spent, tally));
  for (const Error& error : findings.shortcomings) json["warnings"].push_back(describe(error));
  if (const auto& command = findings.command)
    json["command"] = with_figures({{"argv", command->argv}, {"exit_code", command->end.exit_code}},
                                   spent_by(*command, tally), tally);
  return json;
}

std::string as_text(const AuditFindings& findings) {
  const Tally& tally = findings.tally;
  std::string text;
  if (const auto& command = findings.command) {
    const Spent spent = spent_by(*command, tally);
    text = fmt::format("\n{} used {:.2f} CPU-seconds", shortened(command->argv.front(), 60), spent.cpu.value);
    if (tally.energy) text += fmt::format(" and {} above idle", rounded(spent.energy));
    text += ", not counting containers.\n";
  }
  return text +
         fmt::format("{} on this host, {}\n\n", rounded(tally.span),
                     tally.energy ? printable(findings.origin.description)
                                  : "with no reading from " + std::string(name_of(findings.origin.source))) +
         table_of(findings) + notes_of(findings);
}

}  // namespace wattle::cli
