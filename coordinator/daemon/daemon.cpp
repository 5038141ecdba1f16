#include "coordinator/daemon/daemon.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <utility>

#include "coordinator/daemon/front_desk.hpp"
#include "coordinator/daemon/host_links.hpp"
#include "coordinator/daemon/inventory_keeper.hpp"
#include "coordinator/daemon/live_config.hpp"
#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/standby.hpp"
#include "coordinator/store/store.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/log.hpp"
#include "platform/service.hpp"
#include "platform/signals.hpp"
#include "platform/sql/group_writer.hpp"
#include "platform/switches/segments.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::coordinator {
namespace {

namespace log = platform::log;

constexpr Duration survey_period = 10s;
constexpr Duration status_period = 5s;
constexpr Duration lease_look_period = 250ms;

enum class Ending { stopped, deposed };

void log_event(const Event& event) {
  const std::string job = event.job ? std::to_string(number(*event.job)) : "";
  const bool needs_someone = is_among(event.kind, {"host.fault", "host.switch_failed", "host.test_failed"});
  log::write(needs_someone ? log::Level::warning : log::Level::info,
             fmt::format("{} {}{}{}", event.kind, job.empty() ? "" : "job " + job + ' ',
                         event.host.empty() ? "" : fmt::format("[{}] ", event.host), event.text),
             {{"EVENT", event.kind}, {"JOB", job}, {"HOST", event.host}, {"ACTOR", event.actor}});
}

class Loop {
 public:
  Loop(Services& services, HostLinks& links, FrontDesk& desk, InventoryKeeper& inventory,
       platform::Database database, const Retention& retention)
      : services_(services),
        retention_(retention),
        links_(links),
        desk_(desk),
        inventory_(inventory),
        surveyor_(1, services.mailbox),
        writer_(std::move(database), services.mailbox,
                {.confirmed = [this](WriteId id) { on_stored(id); },
                 .failed = [this](const Error& error) { on_store_failed(error); }}) {
    on_segments(platform::local_segments());
  }

  /// Returns the signal that ended it, or nothing if the lead is lost.
  std::optional<int> run(const platform::Signals& signals) {
    for (;;) {
      if (const auto signal = signals.take()) return signal;
      if (services_.lease && services_.lease->lost) return std::nullopt;
      services_.mailbox.deliver();
      const Time now = platform::now();
      links_.serve(now);
      desk_.serve(now);
      for (Effect& effect : services_.logic.advance(now))
        std::visit([this](auto& each) { perform(each); }, effect);
      acknowledge();
      inventory_.advance(now);
      services_.models->advance(now);
      survey_segments(now);
      show_status(now);

      std::vector<platform::Watch> watches = desk_.watches();
      for (const platform::Watch& watch : links_.watches()) watches.push_back(watch);
      watches.push_back({.fd = services_.mailbox.fd()});
      watches.push_back({.fd = signals.fd()});
      platform::poll(watches,
                     std::min({services_.logic.next_wakeup(), next_survey_, service_.feed_watchdog(now),
                               services_.lease ? now + lease_look_period : never}));
    }
  }

 private:
  void perform(Store& store) {
    for (const HostRecord& host : store.changes.hosts) {
      links_.learn_keys(host);
      inventory_.note(host);
      services_.energy->note(host, platform::now());
    }
    for (const Event& event : store.changes.events) log_event(event);
    for (const JobRecord& job : store.changes.jobs) services_.limits.note(job);
    writer_.submit(store.id, [changes = std::move(store.changes), keys = services_.remote_keys.take_changes(),
                              kept = retention_](platform::Database& database) {
      for (const auto& [name, key] : keys)
        if (auto written = key ? write_remote_key(database, *key) : erase_remote_key(database, name);
            !written)
          return written;
      return write_records(database, changes, kept);
    });
  }
  // Orders that are lost are sent again in answer to the host's next report.
  void perform(SendOrders& orders) { links_.send(orders.host, std::move(orders.orders)); }
  void perform(const SwitchOn& call) {
    services_.switches->run(call, name_of_host(call.host), [this, host = call.host](const Result<>& result) {
      services_.logic.on_switched_on(host, result, platform::now());
    });
  }
  void perform(const ReadSwitch& call) {
    services_.switches->run(call, name_of_host(call.host),
                            [this, host = call.host](const Result<bool>& is_on) {
                              services_.logic.on_switch_read(host, is_on, platform::now());
                            });
  }

  [[nodiscard]] std::string name_of_host(HostId id) const {
    return services_.logic.cluster().host(id).name();
  }

  void show_status(Time now) {
    if (now < next_status_) return;
    next_status_ = now + status_period;
    const Cluster& cluster = services_.logic.cluster();
    const auto members =
        std::ranges::count(cluster.hosts, false, [](const Host& host) { return host.record.removed; });
    service_.show(fmt::format("Hosts on: {} of {}; unfinished jobs: {}{}",
                              std::ranges::count(cluster.hosts, true, &Host::reporting), members,
                              cluster.jobs.size(), cluster.settings.panic ? "; in a panic" : ""));
  }

  // Off the loop, since a machine with many containers has thousands of interfaces.
  void survey_segments(Time now) {
    if (now < next_survey_) return;
    next_survey_ = never;
    surveyor_.run(platform::local_segments,
                  [this](const std::vector<Segment>& found) { on_segments(found); });
  }

  void on_segments(const std::vector<Segment>& found) {
    next_survey_ = platform::now() + survey_period;
    if (std::exchange(segments_, found) != found) services_.logic.on_own_segments(found);
  }

  void acknowledge() {
    for (auto& action : std::exchange(services_.once_stored, {})) {
      waiting_.emplace_back(services_.logic.all_stored_by(), std::move(action));
    }
    for (; !waiting_.empty() && waiting_.front().first <= stored_through_; waiting_.pop_front())
      waiting_.front().second();
  }

  void on_stored(WriteId id) {
    if (std::exchange(services_.store_trouble, std::nullopt)) log::info("the store takes writes again");
    stored_through_ = id;
    services_.logic.on_stored(id);
  }

  void on_store_failed(const Error& error) {
    if (!std::exchange(services_.store_trouble, error)) {
      log::error("{}; running tasks go on, but nothing new starts until this is mended", describe(error));
    }
  }

  Services& services_;
  Retention retention_;
  HostLinks& links_;
  FrontDesk& desk_;
  InventoryKeeper& inventory_;
  platform::Workers surveyor_;
  std::optional<std::vector<Segment>> segments_;
  Time next_survey_;
  platform::Service service_;
  Time next_status_;
  platform::GroupWriter writer_;
  WriteId stored_through_{};
  std::deque<std::pair<WriteId, std::function<void()>>> waiting_;
};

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

Result<Ending> serve(const platform::CoordinatorConfig& config, const ConfigReader& reread,
                     Services& services, platform::Database database, const platform::Signals& signals) {
  auto access = Access::from(config);
  if (!access) return fail(access.error());
  auto models = read_models(config);
  if (!models) return fail(models.error());
  services.models.emplace(config.state_dir, services.logic, services.mailbox).use(std::move(*models));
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
    if (!reloaded) log::error("the old configuration stays: {}", describe(reloaded.error()));
  }
}

// SQLite needs a little room to open a store, and a panic needs a coordinator even on a full disk.
void keep_room_for_next_start(const std::filesystem::path& reserve) {
  const platform::Fd file(::open(reserve.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file) std::ignore = ::posix_fallocate(file.get(), 0, (512_KiB).value);
}

Result<Ending> lead_and_serve(const platform::CoordinatorConfig& config, const ConfigReader& reread,
                              platform::Lead lead, const platform::Signals& signals) {
  const auto keys = own_keys(config, lead.database);
  if (!keys) return fail(keys.error());
  auto history = open_reader(config);
  if (!history) return fail(history.error());
  auto logic = restore(*history);
  if (!logic) return fail(logic.error());
  const auto remote_keys = read_remote_keys(*history);
  if (!remote_keys) return fail(remote_keys.error());
  auto logs = LogStore::open(config.state_dir / "logs", config.log_quota);
  if (!logs) return fail(logs.error());
  keep_room_for_next_start(config.state_dir / "reserve");

  Services services{.logic = std::move(*logic),
                    .history = std::move(*history),
                    .keys = *keys,
                    .logs = std::move(*logs),
                    .remote_keys = KeyRing(*remote_keys),
                    .lease = lead.lease};
  return serve(config, reread, services, std::move(lead.database), signals);
}

Result<Ending> open_and_serve(const platform::CoordinatorConfig& config, const ConfigReader& reread) {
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
        [&](platform::Lead lead) { return lead_and_serve(config, reread, std::move(lead), *signals); });

  auto lead = stand_by(config, *signals);
  if (!lead) return fail(lead.error());
  if (!*lead) return Ending::stopped;
  // It may have stood by for months.
  platform::CoordinatorConfig fresh = reread().value_or(config);
  fresh.state_dir = config.state_dir;
  fresh.store = config.store;
  return lead_and_serve(fresh, reread, std::move(**lead), *signals);
}

}  // namespace

Result<> run_daemon(const platform::CoordinatorConfig& config, const ConfigReader& reread) {
  const auto ending = open_and_serve(config, reread);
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
