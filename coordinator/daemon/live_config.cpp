#include "coordinator/daemon/live_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "coordinator/daemon/addresses.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {

namespace log = platform::log;

LiveConfig::LiveConfig(platform::CoordinatorConfig config, std::uint16_t port, Parts parts,
                       MetricsEndpoint metrics)
    : config_(std::move(config)), port_(port), parts_(parts), metrics_(std::move(metrics)) {
  parts_.services.config_troubles = grid_.read(config_, parts_.services.logic);
}

Result<> LiveConfig::change_to(const LoadedConfig& loaded) {
  const platform::CoordinatorConfig& wanted = loaded.config;
  auto access = Access::from(wanted);
  if (!access) return fail(access.error());
  parts_.desk.set_access(std::move(*access));

  Services& services = parts_.services;
  services.models->use(loaded.models);
  config_.advertise = wanted.advertise;
  services.advertised = advertised_address(config_, port_);
  services.log_worker.run([&logs = services.logs, quota = wanted.log_quota] { logs.set_quota(quota); });
  services.switches->set_site(wanted.switches);
  services.switches->guard_against_lost_switches(services.logic, platform::now());
  parts_.inventory.set_site(wanted.switches);
  services.config_troubles = grid_.read(wanted, services.logic);
  if (wanted.metrics != config_.metrics || !metrics_) move_metrics(wanted.metrics);

  std::vector<std::string_view> rest;
  if (wanted.state_dir != config_.state_dir) rest.emplace_back("state_dir");
  if (wanted.store != config_.store) rest.emplace_back("[store]");
  if (wanted.socket != config_.socket) rest.emplace_back("socket");
  if (wanted.listen != config_.listen) rest.emplace_back("listen");
  if (!rest.empty())
    log::warning("the changes to {} wait for a restart, which leaves jobs running", fmt::join(rest, ", "));
  log::write(log::Level::info, "the configuration is reloaded", {{"EVENT", "reloaded"}});
  return {};
}

// The old page ends first, since the two may share a port. It comes back if the new address cannot be had.
void LiveConfig::move_metrics(const std::optional<platform::Address>& address) {
  metrics_.reset();
  for (const auto& choice : {address, config_.metrics}) {
    config_.metrics = choice;
    auto served = serve_metrics(config_, parts_.services);
    if (served) return void(metrics_.emplace(std::move(*served)));
    log::error("{}", describe(served.error()));
    parts_.services.config_troubles.push_back(
        {"the metrics are not where the configuration says", describe(served.error())});
  }
}

}  // namespace wattle::coordinator
