#include "coordinator/daemon/daemon.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "coordinator/daemon/addresses.hpp"
#include "coordinator/daemon/live_config.hpp"
#include "coordinator/daemon/loop.hpp"
#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/standby.hpp"
#include "coordinator/store/store.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"
#include "platform/service.hpp"
#include "platform/signals.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::coordinator {
namespace {

namespace log = platform::log;

enum class Ending { stopped, deposed };

// Oldest first, and few enough that the start stays quick.
Result<std::vector<Job>> latest_jobs(platform::Database& database, JobId next) {
  constexpr std::size_t most_tasks = 20'000;
  std::vector<Job> jobs;
  for (std::size_t tasks = 0; tasks < most_tasks && number(next) > 0;) {
    auto page = read_jobs(database, JobId{number(next) - 1}, 500);
    if (!page) return fail(page.error());
    if (page->empty()) break;
    next = page->back().record.id;
    for (Job& job : *page) tasks += jobs.emplace_back(std::move(job)).tasks.size();
  }
  std::ranges::reverse(jobs);
  return jobs;
}

Result<Coordinator> restore(platform::Database& database) {
  const auto records = read_records(database);
  if (!records) return fail(records.error());
  // Without it, the host that this runs on could not be told from the others.
  const auto kernel_boot = platform::kernel_boot_id();
  if (!kernel_boot) return fail(kernel_boot.error());
  auto logic = Coordinator::create({.own_kernel_boot = *kernel_boot, .time_zone = platform::local_offset},
                                   *records, platform::now());
  if (!logic) return logic;
  if (const auto earlier = latest_jobs(database, records->counters.next_job))
    logic->learn_from(*earlier);
  else
    log::warning("nothing is learned from earlier jobs: {}", describe(earlier.error()));
  return logic;
}

void open_energy_history(const platform::CoordinatorConfig& config, Services& services) {
  EnergyHistory& energy = services.energy.emplace(config.state_dir, services.mailbox);
  // History goes by name, and a removed host's may have been given to a later one.
  std::map<std::string_view, const HostRecord*> latest;
  for (const Host& host : services.logic.cluster().hosts) latest[host.record.name] = &host.record;
  for (const auto& entry : latest) energy.note(*entry.second, platform::now());
}

Result<Ending> serve(const LoadedConfig& loaded, const ConfigReader& reread, Services& services,
                     platform::Database database, const platform::Signals& signals) {
  const platform::CoordinatorConfig& config = loaded.config;
  auto access = Access::from(config);
  if (!access) return fail(access.error());
  services.models.emplace(config.state_dir, services.logic, services.mailbox).use(loaded.models);
  HostLinks links(services);
  services.send_to_host = std::bind_front(&HostLinks::send, &links);
  const auto port = links.listen(config.listen);
  if (!port) return fail(port.error());
  services.advertised = advertised_address(config, *port);
  auto control = platform::ControlServer::listen(config.socket);
  if (!control) return fail(control.error());
  auto metrics = serve_metrics(config, services);
  if (!metrics) return fail(metrics.error());
  open_energy_history(config, services);
  services.switches.emplace(config.switches, services.mailbox, services.lease)
      .guard_against_lost_switches(services.logic, platform::now());
  InventoryKeeper inventory(config.state_dir / platform::inventory_file_name, config.switches,
                            services.mailbox);
  for (const Host& host : services.logic.cluster().hosts) inventory.note(host.record);

  FrontDesk desk(services, std::move(*control), std::move(*access));
  services.on_remote_call = std::bind_front(&FrontDesk::serve_remote, &desk);
  for (const auto& job : services.logic.cluster().jobs) services.limits.note(job.second.record);
  log::info("agents reach this coordinator at {}, and the command line at {}",
            platform::to_text(services.advertised), config.socket.string());
  LiveConfig live(config, *port, {services, desk, inventory}, std::move(*metrics));
  Loop loop(services, links, desk, inventory, std::move(database),
            {config.store.keep_jobs, config.store.keep_events});
  for (;;) {
    platform::Service::ready();
    const std::optional<int> signal = loop.run(signals);
    if (signal != SIGHUP) return signal ? Ending::stopped : Ending::deposed;
    platform::Service::reloading();
    const auto reloaded = reread().and_then([&](const auto& wanted) { return live.change_to(wanted); });
    if (reloaded) continue;
    log::error("the old configuration stays: {}", describe(reloaded.error()));
    services.config_troubles = {
        {"the last reload failed, so the old configuration stays", describe(reloaded.error())}};
  }
}

// SQLite needs a little room to open a store, and a panic needs a coordinator even on a full disk.
void keep_room_for_next_start(const std::filesystem::path& reserve) {
  const platform::Fd file(::open(reserve.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file) std::ignore = ::posix_fallocate(file.get(), 0, (512_KiB).value);
}

Result<Ending> lead_and_serve(const LoadedConfig& loaded, const ConfigReader& reread, platform::Lead lead,
                              const platform::Signals& signals) {
  const platform::CoordinatorConfig& config = loaded.config;
  const auto keys = own_keys(config, lead.database);
  if (!keys) return fail(keys.error());
  auto store = open_reader(config);
  if (!store) return fail(store.error());
  auto logic = restore(*store);
  if (!logic) return fail(logic.error());
  const auto remote_keys = read_remote_keys(*store);
  if (!remote_keys) return fail(remote_keys.error());
  auto logs = LogStore::open(config.state_dir / "logs", config.log_quota);
  if (!logs) return fail(logs.error());
  keep_room_for_next_start(config.state_dir / "reserve");

  Services services{.logic = std::move(*logic),
                    .store = std::move(*store),
                    .keys = *keys,
                    .logs = std::move(*logs),
                    .remote_keys = KeyRing(*remote_keys),
                    .lease = lead.lease};
  return serve(loaded, reread, services, std::move(lead.database), signals);
}

// It may have stood by for months. A file that has turned faulty since must not leave the cluster leaderless.
LoadedConfig reread_for_takeover(const LoadedConfig& at_start, const ConfigReader& reread) {
  auto fresh = reread();
  if (!fresh) {
    log::error("the old configuration stays: {}", describe(fresh.error()));
    return at_start;
  }
  fresh->config.state_dir = at_start.config.state_dir;
  fresh->config.store = at_start.config.store;
  return std::move(*fresh);
}

Result<Ending> open_and_serve(const LoadedConfig& loaded, const ConfigReader& reread) {
  const platform::CoordinatorConfig& config = loaded.config;
  const auto signals = platform::Signals::catching({SIGTERM, SIGINT, SIGHUP});
  if (!signals) return fail(signals.error());
  const auto lock = platform::lock_state_folder(config.state_dir);
  if (!lock) return fail(lock.error());
  ::unlink((config.state_dir / "reserve").c_str());
  if (!is_shared(config) && !platform::may_exist(sqlite_file(config)) &&
      platform::may_exist(sqlite_file(config).native() + ".moved"))
    return fail("the store has been moved to PostgreSQL", "", "give [store] url, or --restore a backup here");
  if (!is_shared(config))
    return lead_alone(config).and_then(
        [&](platform::Lead lead) { return lead_and_serve(loaded, reread, std::move(lead), *signals); });

  auto lead = stand_by(config, *signals);
  if (!lead) return fail(lead.error());
  if (!*lead) return Ending::stopped;
  return lead_and_serve(reread_for_takeover(loaded, reread), reread, std::move(**lead), *signals);
}

}  // namespace

Result<> run_daemon(const LoadedConfig& loaded, const ConfigReader& reread) {
  const auto ending = open_and_serve(loaded, reread);
  if (!ending) return fail(ending.error());
  if (*ending == Ending::deposed) {
    log::warning("this coordinator has lost its session with the store, and with it the lead");
    return {};
  }
  platform::Service::stopping();
  log::info("stopped; agents keep their tasks running");
  // All is closed by now, but a call to a BMC that hangs may still be out.
  std::quick_exit(0);
}

}  // namespace wattle::coordinator
