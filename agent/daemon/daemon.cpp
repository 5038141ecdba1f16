#include "agent/daemon/daemon.hpp"

#include <csignal>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::agent {
namespace {

namespace log = platform::log;

constexpr Duration tick_period = 1s;
// A scrape takes the last snapshot if the loop has stopped.
constexpr Duration snapshot_patience = 1s;

}  // namespace

Daemon::Daemon(DaemonParts parts)
    : config_(std::move(parts.config)),
      state_folder_(std::move(parts.state_folder)),
      host_(std::move(parts.host)),
      boot_(parts.state.boot),
      agent_(std::move(parts.agent)),
      writer_(std::move(parts.state.database), *mailbox_,
              {.confirmed =
                   [this](WriteId through) {
                     store_trouble_.clear();
                     agent_.on_saved(through);
                   },
               .failed =
                   [this](const Error& error) {
                     if (store_trouble_.empty()) log::error("{}", describe(error));
                     store_trouble_ = describe(error);
                   }}),
      engine_(config_.engine.socket ? std::vector{*config_.engine.socket} : Engine::usual_sockets()),
      tasks_(engine_, config_, parts.state.owner, host_.roots.procfs),
      history_(config_, state_folder_, *mailbox_),
      metering_(config_, state_folder_, std::move(parts.sampler), agent_, *mailbox_),
      supervisor_({agent_, engine_, tasks_, metering_, *mailbox_, config_, state_folder_, health_checks_},
                  host_, std::move(parts.keeper)),
      last_word_({agent_, config_, host_, metering_.sampler(), mailbox_,
                  [this] { return survey(engine_, tasks_, host_, {}, {}); }}),
      readiness_(readiness_checks(config_.readiness), config_.readiness.interval, config_.readiness.timeout,
                 mailbox_) {
  metering_.on_sample = [this](const Tally& tally) {
    supervisor_.on_sample(platform::now());
    history_.record(tally, agent_);
  };
}

Daemon::~Daemon() { engine_.close(); }

Result<> Daemon::serve_metrics(const std::optional<platform::Address>& address) {
  metrics_.reset();
  if (!address) return {};
  publish_metrics();
  const auto render = [this] { return metrics_page(*current_snapshot()); };
  auto server = platform::PageServer::listen(
      *address, {"/metrics", "text/plain; version=0.0.4; charset=utf-8", render});
  if (!server) return fail(server.error());
  metrics_.emplace(std::move(*server));
  log::info("metrics are at http://{}/metrics", to_text(*address));
  return {};
}

Daemon::End Daemon::run(const platform::Signals& signals) {
  std::optional<int> signal;
  while (!(signal = signals.take())) {
    const Time now = platform::now();
    if (last_word_.has_slept(now)) {
      if (last_word_.has_resumed()) return End::resumed;
      std::ignore = service_.feed_watchdog(now);
      std::this_thread::sleep_for(SleepWatch::period);
      mailbox_->deliver();
      continue;
    }
    if (now >= next_tick_) tick(now);
    supervisor_.services().look(platform::now());
    mailbox_->deliver();
    talk_to_coordinator();
    advance();
    wait(signals);
  }
  metering_.sample();
  return signal == SIGHUP ? End::hung_up : End::signalled;
}

void Daemon::tick(Time now) {
  next_tick_ = now + tick_period;
  if (!uplink_) join_cluster();
  if (uplink_) {
    relay_.tick(now);
    agent_.on_segments(relay_.segments());
    agent_.on_relayed(relay_.trouble());
  }
  follow_advice_setting();
  metering_.tick(now);
  supervisor_.tick(now);
  gpus_.tick(now);
  service_.show(status_line(now));
  const std::lock_guard lock(snapshot_mutex_);
  if (snapshot_state_ == Snapshot::current) snapshot_state_ = Snapshot::old;
}

std::string Daemon::why_not_ready(Time now) const {
  for (const std::string_view trouble : std::initializer_list<std::string_view>{
           last_word_.trouble(now), store_trouble_, supervisor_.engine_trouble(), readiness_.trouble()})
    if (!trouble.empty()) return std::string(trouble);
  return {};
}

std::string Daemon::status_line(Time now) const {
  std::string line = supervisor_.limits().advises() ? "Watching only" : "Resizing containers";
  if (!uplink_) return line + "; in no cluster";
  line += fmt::format("; {} {} as {}", heard_from_coordinator_ ? "connected to" : "waiting for",
                      to_text(uplink_->coordinator()), uplink_->host_name());
  const std::string not_ready = why_not_ready(now);
  return not_ready.empty() ? line : line + "; taking no work: " + not_ready;
}

void Daemon::advance() {
  const Time now = platform::now();
  last_word_.advance(now);
  readiness_.advance(now);
  agent_.on_readiness(why_not_ready(now));
  if (agent_.next_decision() <= platform::now()) metering_.sample();
  for (Effect& effect : agent_.advance(platform::now()))
    std::visit([this](auto& kind) { this->perform(std::move(kind)); }, effect);
  supervisor_.limits().flush();
}

void Daemon::wait(const platform::Signals& signals) {
  Sampler& sampler = metering_.sampler();
  std::vector<platform::Watch> watches{{.fd = sampler.fd()}, {.fd = signals.fd()}, {.fd = mailbox_->fd()}};
  Time until = std::min({next_tick_, last_word_.next_wakeup(platform::now()), readiness_.next_wakeup(),
                         agent_.next_wakeup(), sampler.next_look(), supervisor_.services().next_look(),
                         service_.feed_watchdog(platform::now())});
  if (uplink_) {
    for (const platform::Watch& watch : uplink_->watches()) watches.push_back(watch);
    until = std::min(until, uplink_->next_wake());
  }
  platform::poll(watches, until);
  if (watches.front().readable || platform::now() >= sampler.next_look()) sampler.attend(platform::now());
}

void Daemon::on_orders(const HostOrders& orders, Time now) {
  if (orders.stamp.boot != boot_) return;
  agent_.on_orders(orders, now);
  last_word_.on_orders(orders, now);
  // The state machine tells only of changes, and does not know what an earlier process was told.
  if (!std::exchange(had_orders_, true)) perform(HandsOff{orders.hands_off});
}

void Daemon::publish_metrics() {
  auto snapshot = std::make_shared<MetricsSnapshot>(supervisor_.snapshot());
  if (uplink_) snapshot->coordinator_up = heard_from_coordinator_;
  const std::lock_guard lock(snapshot_mutex_);
  snapshot_ = std::move(snapshot);
  snapshot_state_ = Snapshot::current;
  snapshot_made_.notify_all();
}

// On a scrape's thread. The loop makes a snapshot only when one is wanted, and at most one a second.
std::shared_ptr<const MetricsSnapshot> Daemon::current_snapshot() {
  std::unique_lock lock(snapshot_mutex_);
  if (snapshot_state_ == Snapshot::old) {
    snapshot_state_ = Snapshot::asked_for;
    mailbox_->post([this] { publish_metrics(); });
  }
  snapshot_made_.wait_for(lock, snapshot_patience, [this] { return snapshot_state_ != Snapshot::asked_for; });
  return snapshot_;
}

void Daemon::perform(Save save) {
  const WriteId id = save.id;
  writer_.submit(id,
                 [save = std::move(save)](platform::Database& database) { return store(database, save); });
}

void Daemon::perform(const Resize& resize) { supervisor_.limits().resize(resize, platform::now()); }

void Daemon::perform(FollowLogs follow) {
  if (logs_) logs_->follow(follow.attempt);
}

void Daemon::perform(CollectLogs collect) {
  if (logs_)
    logs_->collect(collect.attempt, [this, collect] { agent_.on_logs_collected(collect.attempt); });
  else
    uncollected_.push_back(collect.attempt);
}

void Daemon::perform(const SendReport& send) {
  if (uplink_) uplink_->send(send.report, platform::now());
}

void Daemon::perform(const Relay& relay) {
  relay_.send(relay.target, platform::now());
  agent_.on_segments(relay_.segments());
  agent_.on_relayed(relay_.trouble());
}

void Daemon::perform(ShutDown /*shut_down*/) {
  history_.flush();
  last_word_.go_down(platform::now());
}

}  // namespace wattle::agent
