#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "agent/host/cgroups/mounts.hpp"
#include "cli/commands.hpp"
#include "cli/config_survey.hpp"
#include "cli/or_null.hpp"
#include "cli/output.hpp"
#include "cli/sensors/checks.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

using Level = Finding::Status;

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 4> names{"ok", "note", "warning", "failure"};
  return names.at(static_cast<std::size_t>(level));
}

Findings check_config(const Fallible<LocalSetup>& setup) {
  Findings findings;
  if (!setup) {
    const std::string faults = describe(setup.error().error);
    for (const std::string_view fault : split(faults, '\n'))
      findings.push_back({"config", Level::failure, std::string(fault)});
    findings.push_back({"config", Level::note, "the checks below go by the defaults"});
  } else if (setup->config_file) {
    const Survey found = survey(setup->config);
    if (found.faults.empty())
      findings.push_back({"config", Level::ok, setup->config_file->string() + " is valid"});
    for (const std::string& fault : found.faults) findings.push_back({"config", Level::failure, fault});
    for (const std::string& warning : found.warnings) findings.push_back({"config", Level::warning, warning});
  } else {
    findings.push_back({"config", Level::ok, "none was read, and the defaults apply"});
  }
  return findings;
}

void examine(const LocalSetup& setup, Findings& findings) {
  const auto add = [&](const Findings& more) { findings.insert(findings.end(), more.begin(), more.end()); };
  add(check_meter(setup));
  const auto mounts = agent::find_cgroup_mounts();
  add(mounts ? check_cgroups(*mounts) : Findings{Finding::of("cgroups", Level::failure, mounts.error())});
  add(check_engines(setup.config, mounts.value_or(agent::CgroupMounts{})));
  if (mounts) {
    add({setup.config.ebpf ? check_ebpf(*mounts)
                           : Finding{"ebpf", Level::ok, "the configuration turns it off"},
         check_pressure(*mounts, setup.roots.procfs)});
  }
  add({check_cluster(setup.config), check_checkpoints(setup), check_logind(setup.config)});
  add(check_wake_on_lan(setup));
}

Json as_json(const Findings& findings, bool healthy) {
  Json checks = Json::array();
  for (const Finding& finding : findings)
    checks.push_back({{"check", finding.check},
                      {"status", name_of(finding.status)},
                      {"finding", finding.text},
                      {"fix", or_null(finding.fix)}});
  return {{"ok", healthy}, {"checks", checks}};
}

std::string as_text(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{:<9}{:<13}{}\n", name_of(finding.status), finding.check, printable(finding.text));
    if (!finding.fix.empty()) text += fmt::format("{:<22}fix: {}\n", "", printable(finding.fix));
  }
  return text;
}

struct Arguments {
  LocalFlags flags;
  std::string state_dir;
};

Status doctor(const Globals& globals, const Arguments& arguments) {
  const LocalFlags& flags = arguments.flags;
  // A faulty file is a finding, and no reason to leave the rest unchecked. A faulty flag is.
  LocalFlags without_file = flags;
  without_file.config = "/dev/null";
  const auto defaults = read_local_setup(without_file);
  if (!defaults) return failed(defaults.error());
  const auto setup = read_local_setup(flags);

  Findings findings = check_config(setup);
  LocalSetup examined = setup.value_or(*defaults);
  if (!arguments.state_dir.empty()) examined.config.state_dir = arguments.state_dir;
  examine(examined, findings);
  const bool healthy = std::ranges::count(findings, Level::failure, &Finding::status) == 0;
  if (globals.json)
    print_json(as_json(findings, healthy));
  else
    print_now(as_text(findings));
  if (!setup) return exit_bad_input;
  return healthy ? 0 : exit_failure;
}

}  // namespace

void add_doctor(Options wattle) {
  Options command = wattle.subcommand("doctor", "Say what works on this host, and how to fix the rest");
  auto& arguments = command.state<Arguments>();
  add_local_flags(command, arguments.flags);
  command.value("--state-dir", arguments.state_dir, "DIR",
                "The agent's state folder (/var/lib/wattle-agent)");
  command.example("  sudo wattle doctor");
  command.on_run([&](const Globals& globals) { return doctor(globals, arguments); });
}

}  // namespace wattle::cli
