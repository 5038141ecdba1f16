#include "agent/daemon/start_up.hpp"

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

Result<AgentConfig> load_config(const Options& options) {
  std::error_code ignored;
  if (options.config_file || fs::exists(platform::usual_agent_config, ignored))
    return platform::read_agent_config(options.config_file.value_or(platform::usual_agent_config));
  log::info("there is no {}, so the defaults apply", platform::usual_agent_config);
  return AgentConfig{};
}

Result<models::Weights> load_weights(const std::optional<fs::path>& file) {
  if (!file) return models::shipped_weights();
  const auto bytes = platform::read_file(*file, {static_cast<std::int64_t>(models::qmix_weights.max_bytes)});
  if (!bytes) return fail("scaling.weights", describe(bytes.error()));
  auto weights = models::load_weights(*bytes);
  if (!weights) return fail("cannot use the weights in " + file->string(), describe(weights.error()));
  return weights;
}

CgroupMounts cgroup_mounts() {
  auto mounts = find_cgroup_mounts();
  if (!mounts) log::warning("containers are neither measured nor resized: {}", describe(mounts.error()));
  return mounts.value_or(CgroupMounts{});
}

ExitCode serve(const Options& options, const AgentConfig& config, const fs::path& state_folder,
               LimitFiles& files, LimitKeeper keeper) {
  const auto signals = platform::Signals::catching({SIGTERM, SIGINT, SIGHUP});
  if (!signals) return complain(signals.error());
  const auto host = describe_host(config, options.roots);
  if (!host) return complain(host.error(), ExitCode::bad_input);
  const auto weights = load_weights(config.scaling.weights);
  if (!weights) return complain(weights.error(), ExitCode::bad_input);
  auto state = open_state(state_folder, platform::now());
  if (!state) return complain(state.error());
  auto agent = Agent::create({.facts = host->facts,
                              .boot = state->boot,
                              .kernel_boot = host->kernel_boot,
                              .scaling = config.scaling.policy,
                              .make_policy = scaling_factory(*weights),
                              .advises = config.scaling.advise},
                             std::move(state->attempts), platform::now());
  if (!agent) return complain(agent.error());

  log::info("wattle-agent {} offers {} cores and {}", version(), to_text(host->facts.capacity.cores),
            rounded(host->facts.capacity.memory));
  if (config.scaling.weights) log::info("qmix uses the weights in {}", config.scaling.weights->string());
  if (config.scaling.advise) log::info("this is advice mode: no CPU limit is changed");
  if (config.confined() && !config.scaling.advise)
    if (auto capped = cap_confining_group(keeper, files, host->group, host->size.cores); !capped)
      log::warning("{} is not capped: {}", host->group, describe(capped.error()));

  Sampler sampler = open_sampler(config, *host, files.mounts());
  log::info("energy is {}", describe_origin(sampler));
  for (const Error& why : sampler.meter().sensors().passed_over())
    log::info("passed over: {}", describe(why));
  Daemon daemon({config, state_folder, *host, std::move(*state), std::move(*agent), std::move(sampler),
                 std::move(keeper)});
  const auto address = options.metrics ? options.metrics : config.metrics;
  const Result<> serving = address ? daemon.serve_metrics(*address) : Result<>{};
  if (serving && address) log::info("metrics are at http://{}/metrics", to_text(*address));
  const bool resumed = serving && daemon.run(*signals) == Daemon::End::resumed;
  const bool restored = daemon.restore_limits();
  if (!serving) return complain(serving.error());
  if (resumed) {
    log::info("the host has slept, so the agent begins anew");
    return ExitCode::begin_anew;
  }
  log::info("stopping; containers keep running");
  return restored ? ExitCode::success : ExitCode::failure;
}

}  // namespace

ExitCode run_agent(const Options& options) {
  use_one_heap();
  allow_many_open_files();
  release_start_up_pages();
  // A broken configuration must not keep limits from coming back.
  auto config = options.restore_limits && options.state_folder ? AgentConfig{} : load_config(options);
  if (!config) return complain(config.error(), ExitCode::bad_input);
  if (options.advise) config->scaling.advise = true;

  const fs::path state_folder =
      options.state_folder.value_or(config->state_dir.value_or(platform::own_agent_state()));
  const auto lock = platform::lock_state_folder(state_folder);
  if (!lock) return complain(lock.error());
  const auto files = kernel_limit_files(cgroup_mounts());
  auto keeper = LimitKeeper::open(state_folder, *files);
  if (!keeper) return complain(keeper.error());

  const bool restored = restore_limits(*keeper);
  if (options.restore_limits) return restored ? ExitCode::success : ExitCode::failure;
  return serve(options, *config, state_folder, *files, std::move(*keeper));
}

}  // namespace wattle::agent
