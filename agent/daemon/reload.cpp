// How the daemon follows its configuration while it runs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/daemon/daemon.hpp"
#include "agent/logic/scaling/factory.hpp"
#include "platform/log.hpp"

namespace wattle::agent {

namespace log = platform::log;

void Daemon::reload(const Settings& settings) {
  const platform::AgentConfig& wanted = settings.config;
  // The file was sound only as a whole: a confined agent must never come to switch the machine off.
  if (wanted.host.cgroup_parent != config_.host.cgroup_parent)
    return log::error("the old configuration stays: a new cgroup_parent needs a restart");

  config_.host.labels = wanted.host.labels;
  config_.scaling = wanted.scaling;
  config_.allow = wanted.allow;
  tasks_.allow(wanted.allow);
  agent_.on_reloaded(settings.host.facts, wanted.scaling.policy, scaling_factory(settings.weights));
  follow_advice_setting();
  if (std::exchange(config_.power, wanted.power) != wanted.power) last_word_.on_new_rules();
  if (std::exchange(config_.readiness, wanted.readiness) != wanted.readiness)
    readiness_.replace(readiness_checks(wanted.readiness), wanted.readiness.interval,
                       wanted.readiness.timeout);
  if (config_.metrics != wanted.metrics || !metrics_) move_metrics(wanted.metrics);

  if (wanted.scaling.weights) log::info("qmix uses the weights in {}", wanted.scaling.weights->string());
  if (const auto rest = needing_restart(config_, wanted); !rest.empty())
    log::warning("the changes to {} wait for a restart, which leaves containers running",
                 fmt::join(rest, ", "));
  log::write(log::Level::info, "the configuration is reloaded", {{"EVENT", "reloaded"}});
}

// The old page ends first, since the two may share a port. It comes back if the new address cannot be had.
void Daemon::move_metrics(const std::optional<platform::Address>& address) {
  const auto serving = serve_metrics(address);
  if (serving) {
    config_.metrics = address;
    return;
  }
  log::error("{}", describe(serving.error()));
  if (config_.metrics != address) std::ignore = serve_metrics(config_.metrics);
}

void Daemon::follow_advice_setting() {
  const auto& scaling = config_.scaling;
  const bool advises = scaling.advise || (scaling.advise_alone && !uplink_);
  agent_.on_advising(advises);
  supervisor_.limits().only_advise(advises);
  if (std::exchange(said_to_advise_, advises) == advises) return;
  if (!advises)
    log::info("advice mode is over");
  else if (scaling.advise)
    log::info("this is advice mode: no CPU limit is changed");
  else
    log::info(
        "watching only: no CPU limit is changed until this host joins a cluster, or advise_alone is removed");
}

}  // namespace wattle::agent
