#include "coordinator/daemon/loop.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"
#include "platform/switches/segments.hpp"

namespace wattle::coordinator {
namespace {

namespace log = platform::log;

constexpr Duration survey_period = 10s;
constexpr Duration status_period = 5s;
constexpr Duration lease_look_period = 250ms;

void log_event(const Event& event) {
  const std::string job = event.job ? std::to_string(number(*event.job)) : "";
  const bool needs_someone = is_among(event.kind, {"host.fault", "host.switch_failed", "host.test_failed"});
  log::write(needs_someone ? log::Level::warning : log::Level::info,
             fmt::format("{} {}{}{}", event.kind, job.empty() ? "" : "job " + job + ' ',
                         event.host.empty() ? "" : fmt::format("[{}] ", event.host), event.text),
             {{"EVENT", event.kind}, {"JOB", job}, {"HOST", event.host}, {"ACTOR", event.actor}});
}

}  // namespace

Loop::Loop(Services& services, HostLinks& links, FrontDesk& desk, InventoryKeeper& inventory,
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

std::optional<int> Loop::run(const platform::Signals& signals) {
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

void Loop::perform(Store& store) {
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
      if (auto written = key ? write_remote_key(database, *key) : erase_remote_key(database, name); !written)
        return written;
    return write_records(database, changes, kept);
  });
}

// Orders that are lost are sent again in answer to the host's next report.
void Loop::perform(SendOrders& orders) { links_.send(orders.host, std::move(orders.orders)); }

void Loop::perform(const SwitchOn& call) {
  services_.switches->run(call, name_of_host(call.host), [this, host = call.host](const Result<>& result) {
    services_.logic.on_switched_on(host, result, platform::now());
  });
}

void Loop::perform(const ReadSwitch& call) {
  services_.switches->run(call, name_of_host(call.host), [this, host = call.host](const Result<bool>& is_on) {
    services_.logic.on_switch_read(host, is_on, platform::now());
  });
}

std::string Loop::name_of_host(HostId id) const { return services_.logic.cluster().host(id).name(); }

void Loop::show_status(Time now) {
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
void Loop::survey_segments(Time now) {
  if (now < next_survey_) return;
  next_survey_ = never;
  surveyor_.run(platform::local_segments, [this](const std::vector<Segment>& found) { on_segments(found); });
}

void Loop::on_segments(const std::vector<Segment>& found) {
  next_survey_ = platform::now() + survey_period;
  if (std::exchange(segments_, found) != found) services_.logic.on_own_segments(found);
}

void Loop::acknowledge() {
  for (auto& action : std::exchange(services_.once_stored, {})) {
    waiting_.emplace_back(services_.logic.all_stored_by(), std::move(action));
  }
  for (; !waiting_.empty() && waiting_.front().first <= stored_through_; waiting_.pop_front())
    waiting_.front().second();
}

void Loop::on_stored(WriteId id) {
  if (std::exchange(services_.store_trouble, std::nullopt)) log::info("the store takes writes again");
  stored_through_ = id;
  services_.logic.on_stored(id);
}

void Loop::on_store_failed(const Error& error) {
  if (!std::exchange(services_.store_trouble, error)) {
    log::error("{}; running tasks go on, but nothing new starts until this is mended", describe(error));
  }
}

}  // namespace wattle::coordinator
