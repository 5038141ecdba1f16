#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <thread>

#include "cli/ci/poller.hpp"
#include "cli/ci/runner_hooks.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "platform/log.hpp"

namespace wattle::cli {
namespace {

using platform::CiConfig;

struct Arguments {
  std::string config = platform::default_ci_config;
  bool once = false;
};

struct Site {
  const Globals& globals;
  const Arguments& arguments;
  CiConfig config;
  CiServices services;

  [[nodiscard]] bool lists(std::vector<std::string> CiConfig::Service::*what) const {
    return std::ranges::any_of(services,
                               [&](const auto& service) { return !(service->config().*what).empty(); });
  }
};

Json json_of(const Poller::Round& round) {
  Json pools = Json::array();
  for (const Poller::PoolState& pool : round.pools)
    pools.push_back({{"hosts", pool.hosts},
                     {"queued", pool.queued},
                     {"running", pool.running},
                     {"reserved", pool.reserved}});
  return {{"pools", pools}, {"unmatched", round.unmatched}, {"troubles", round.troubles}};
}

std::vector<std::string> lines_of(const Poller::Round& round) {
  std::vector<std::string> lines;
  lines.reserve(round.pools.size() + 1);
  for (const Poller::PoolState& pool : round.pools)
    lines.push_back(fmt::format("{}: {} queued, {} running{}{}{}", printable(pool.hosts), pool.queued,
                                pool.running, round.is_whole ? "" : " in the queues that answer",
                                pool.reserved.empty() ? "" : "; reserved ", fmt::join(pool.reserved, ", ")));
  if (round.unmatched > 0)
    lines.push_back(
        fmt::format("{} queued job(s) have tags that no pool has; {}", round.unmatched, round.one_unmatched));
  return lines;
}

Status poll(const Site& site) {
  if (site.config.pools.empty() || !site.lists(&CiConfig::Service::queues))
    return bad_input({"there is nothing to poll", "",
                      "give projects or repositories, and a [[pool]], in " + site.arguments.config});
  Client client(site.globals);
  client.outlast_outages(at_once);
  Poller poller(site.config, site.services, client);
  for (Json told; output_error() == 0; std::this_thread::sleep_for(site.config.interval)) {
    const Poller::Round round = poller.poll();
    if (Json news = json_of(round); std::exchange(told, news) != news) {
      if (site.globals.json) print_json_line(news);
      if (!site.globals.json) print_now(fmt::format("{}\n", fmt::join(lines_of(round), "\n")));
      for (const std::string& trouble : round.troubles) platform::log::warning("{}", trouble);
    }
    if (site.arguments.once) return round.troubles.empty() ? 0 : exit_failure;
  }
  return exit_failure;
}

Status busy(const Site& site) {
  const auto runners = busy_runners(site.services);
  if (!runners) return failed({runners.error()});
  const Status shown = show(site.globals, Json{{"busy", *runners}}, [&](const Json&) {
    return runners->empty() ? "no runner has a job\n" : fmt::format("{} has a job\n", runners->front());
  });
  return runners->empty() ? shown : exit_failure;
}

Status finished(const Site& site, const Result<>& outcome, const std::string& state) {
  if (!outcome) return failed({outcome.error()});
  return show(site.globals, Json{{"runners", state}},
              [&](const Json&) { return fmt::format("the runners are {}\n", state); });
}

// A job may have come just before the pause.
Status pause(const Site& site) {
  const auto paused = pause_runners(site.services, site.config.paused_file);
  const auto runners = paused.and_then([&] { return busy_runners(site.services); });
  if (runners && !runners->empty())
    return failed({{runners->front() + " has a job", "", "`wattle ci resume` lets it take more"}});
  return finished(site, runners.map([](const auto&) {}), "paused");
}

Status resume(const Site& site) {
  return finished(site, resume_runners(site.services, site.config.paused_file), "resumed");
}

Status with_site(const Globals& globals, const Arguments& arguments, Status (*run)(const Site&)) {
  const auto config =
      platform::TomlFile::read(arguments.config).and_then([&](const platform::TomlFile& file) {
        return platform::parse_ci_config(file, std::filesystem::absolute(arguments.config).parent_path());
      });
  if (!config) return bad_input(config.error());
  Site site{globals, arguments, *config};
  if (config->gitlab) site.services.push_back(gitlab(*config->gitlab));
  if (config->github) site.services.push_back(github(*config->github));
  if (run != poll && !site.lists(&CiConfig::Service::runners))
    return bad_input({"no runner is named", "", "give this host's as `runners` in " + arguments.config});
  std::signal(SIGPIPE, SIG_IGN);
  return run(site);
}

}  // namespace

void add_ci(Options wattle) {
  Options ci =
      wattle.subcommand("ci", "Wake hosts for queued CI jobs, and pause runners before their hosts go off");
  ci.example("  wattle ci poll --once\n  wattle ci busy");
  auto& arguments = ci.state<Arguments>();
  const auto declare = [&](const std::string& name, const std::string& help, Status (*run)(const Site&)) {
    Options command = ci.subcommand(name, help);
    command.value("--config", arguments.config, "FILE",
                  fmt::format("The services and pools ({})", platform::default_ci_config));
    command.example("  wattle ci " + name);
    command.on_run([&arguments, run](const Globals& globals) { return with_site(globals, arguments, run); });
    return command;
  };
  declare("poll", "Keep asking GitLab or GitHub, and reserve hosts for the jobs that wait", poll)
      .flag("--once", arguments.once, "Ask once, and exit with 1 if anything went wrong");
  declare("busy", "Exit with 1 if a runner of this host has a job, or may have: a veto_command", busy);
  declare("pause", "Have this host's runners take no more jobs: a pause_command", pause);
  declare("resume", "Undo `wattle ci pause`: a resume_command", resume);
}

}  // namespace wattle::cli
