#include "agent/daemon/start_up.hpp"

#include <unistd.h>

#include <csignal>

#include "agent/daemon/daemon.hpp"
#include "agent/daemon/footprint.hpp"
#include "agent/host/accounting/open.hpp"
#include "agent/logic/scaling/factory.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/clock.hpp"
#include "platform/config/agent_paths.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;
namespace log = platform::log;
using platform::AgentConfig;

ExitCode complain(const Error& error, ExitCode code = ExitCode::failure) {
  if (code == ExitCode::bad_input)
    fmt::print(stderr, "{}\n", describe(error));  // One line for each fault, as `wattle check` shows them.
  else
    log::error("{}", describe(error));
  return code;
}

CgroupMounts cgroup_mounts() {
  auto mounts = find_cgroup_mounts();
  if (!mounts) log::warning("containers are neither measured nor resized: {}", describe(mounts.error()));
  return mounts.value_or(CgroupMounts{});
}

// SIGHUP asks for a reload, unless it says that the terminal has gone.
Daemon::End run_and_reload(Daemon& daemon, const Options& options, const platform::Signals& signals) {
  const bool had_terminal = ::isatty(STDERR_FILENO) != 0;
  for (;;) {
    platform::Service::ready();
    const Daemon::End end = daemon.run(signals);
    if (end != Daemon::End::hung_up || (had_terminal && ::isatty(STDERR_FILENO) == 0)) return end;
    platform::Service::reloading();
    const auto settings = read_config(options).and_then(
        [&](AgentConfig config) { return settings_for(std::move(config), options.roots); });
    if (settings)
      daemon.reload(*settings);
    else
      log::error("the old configuration stays: {}", describe(settings.error()));
  }
}

ExitCode serve(const Options& options, const Settings& settings, LimitFiles& files, LimitKeeper keeper,
               const platform::Signals& signals) {
  const auto& [config, host, weights, power_network] = settings;
  auto state = open_state(*config.state_dir, platform::now());
  if (!state) return complain(state.error());
  // The daemon's first turn finds out whether the host is alone.
  keeper.only_advise(config.scaling.advise || config.scaling.advise_alone);
  auto agent = Agent::create({.facts = host.facts,
                              .boot = state->boot,
                              .kernel_boot = host.kernel_boot,
                              .scaling = config.scaling.policy,
                              .make_policy = scaling_factory(weights),
                              .advises = keeper.only_advises()},
                             std::move(state->attempts), platform::now());
  if (!agent) return complain(agent.error());

  log::info("wattle-agent {} offers {} cores and {}", version(), to_text(host.facts.capacity.cores),
            rounded(host.facts.capacity.memory));
  if (config.scaling.weights) log::info("qmix uses the weights in {}", config.scaling.weights->string());
  if (config.confined())
    if (auto capped = cap_confining_group(keeper, files, host.group, host.size.cores); !capped)
      log::warning("{} is not capped: {}", host.group, describe(capped.error()));

  Sampler sampler = open_sampler(config, host, files.mounts(), power_network);
  log::info("energy is {}", describe_origin(sampler));
  for (const Error& why : sampler.meter().sensors().passed_over())
    log::info("passed over: {}", describe(why));
  Daemon daemon({config, *config.state_dir, host, std::move(*state), std::move(*agent), std::move(sampler),
                 std::move(keeper)});
  const Result<> serving = daemon.serve_metrics(config.metrics);
  const bool resumed = serving && run_and_reload(daemon, options, signals) == Daemon::End::resumed;
  if (!resumed) platform::Service::stopping();
  const bool restored = daemon.restore_limits();
  if (!serving) return complain(serving.error());
  if (resumed) {
    log::info("the host has slept, so the agent begins anew");
    return ExitCode::begin_anew;
  }
  log::info("stopping; containers keep running");
  return restored ? ExitCode::success : ExitCode::failure;
}

// The originals come back first, whatever happens next.
ExitCode with_limits_restored(const fs::path& state_folder,
                              const std::function<ExitCode(LimitFiles&, LimitKeeper, bool restored)>& next) {
  const auto lock = platform::lock_state_folder(state_folder);
  if (!lock) return complain(lock.error());
  const auto files = kernel_limit_files(cgroup_mounts());
  auto keeper = LimitKeeper::open(state_folder, *files);
  if (!keeper) return complain(keeper.error());
  const bool restored = restore_limits(*keeper);
  return next(*files, std::move(*keeper), restored);
}

// A broken configuration must not keep limits from coming back.
ExitCode only_restore(const Options& options) {
  const Result<AgentConfig> config =
      options.state_folder ? AgentConfig{.state_dir = options.state_folder} : read_config(options);
  const fs::path folder = config ? *config->state_dir : platform::own_agent_state();
  std::error_code ignored;
  ExitCode code = ExitCode::success;
  if (config || (!options.config_file && fs::exists(folder, ignored))) {
    code = with_limits_restored(folder, [](LimitFiles&, const LimitKeeper&, bool restored) {
      return restored ? ExitCode::success : ExitCode::failure;
    });
  }
  return config ? code : complain(config.error(), ExitCode::bad_input);
}

}  // namespace

ExitCode run_agent(const Options& options) {
  use_one_heap();
  allow_many_open_files();
  release_start_up_pages();
  if (options.restore_limits) return only_restore(options);
  const auto config = read_config(options);
  if (!config) return complain(config.error(), ExitCode::bad_input);
  const auto settings = settings_for(*config, options.roots);
  if (options.check) return settings ? ExitCode::success : complain(settings.error(), ExitCode::bad_input);

  const auto signals = platform::Signals::catching({SIGTERM, SIGINT, SIGHUP});
  if (!signals) return complain(signals.error());
  return with_limits_restored(*config->state_dir, [&](LimitFiles& files, LimitKeeper keeper, bool) {
    if (!settings) return complain(settings.error(), ExitCode::bad_input);
    return serve(options, *settings, files, std::move(keeper), *signals);
  });
}

}  // namespace wattle::agent
