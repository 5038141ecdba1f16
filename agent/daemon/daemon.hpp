#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "agent/daemon/engine/health_checks.hpp"
#include "agent/daemon/engine/remote_commands.hpp"
#include "agent/daemon/gpu_watch.hpp"
#include "agent/daemon/history/keeper.hpp"
#include "agent/daemon/joiner.hpp"
#include "agent/daemon/logs/log_shipper.hpp"
#include "agent/daemon/power/last_word.hpp"
#include "agent/daemon/power/readiness.hpp"
#include "agent/daemon/power/relay.hpp"
#include "agent/daemon/settings.hpp"
#include "agent/daemon/supervisor.hpp"
#include "agent/store/state_store.hpp"
#include "platform/service.hpp"
#include "platform/signals.hpp"
#include "platform/sql/group_writer.hpp"
#include "platform/transport/uplink.hpp"

namespace wattle::agent {

/// What start-up has opened and checked.
struct DaemonParts {
  platform::AgentConfig config;
  std::filesystem::path state_folder;
  Host host;
  StoredState state;
  Agent agent;
  Sampler sampler;
  LimitKeeper keeper;
};

/// The loop: it feeds the state machine with what happens, and carries out its effects.
class Daemon {
 public:
  explicit Daemon(DaemonParts parts);
  ~Daemon();

  /// In place of where it did. After a failure it serves nowhere.
  Result<> serve_metrics(const std::optional<platform::Address>& address);
  enum class End { signalled, hung_up, resumed };
  /// Runs until a signal comes, or the host is back from a suspend that it was asked for.
  End run(const platform::Signals& signals);
  /// Between two runs. No container, limit, connection or counter notices more than what has changed.
  void reload(const Settings& settings);
  /// Returns whether every limit is back at its original. Only the destructor may follow it.
  bool restore_limits() { return supervisor_.limits().restore(); }

 private:
  void tick(Time now);
  void follow_advice_setting();
  [[nodiscard]] std::string status_line(Time now) const;
  void advance();
  void wait(const platform::Signals& signals);
  void join_cluster();
  void on_new_identity();
  [[nodiscard]] std::size_t count_tasks() const;
  void talk_to_coordinator();
  void on_orders(const HostOrders& orders, Time now);
  void move_metrics(const std::optional<platform::Address>& address);
  void publish_metrics();
  std::shared_ptr<const MetricsSnapshot> current_snapshot();
  [[nodiscard]] std::string why_not_ready(Time now) const;

  void perform(Save save);
  void perform(const Prepare& prepare) { supervisor_.runner().prepare(prepare.assignment); }
  void perform(Start start) { supervisor_.runner().start(start.attempt); }
  void perform(Stop stop) { supervisor_.stop(stop); }
  void perform(const Expect& expect) { supervisor_.expect(expect.arrival); }
  void perform(const Offers& offers) { supervisor_.offer(offers.offers); }
  void perform(const Relay& relay);
  void perform(HandsOff hands_off) { supervisor_.limits().keep_hands_off(hands_off.wanted); }
  void perform(Remove remove) { supervisor_.runner().remove(remove.attempt); }
  void perform(const Resize& resize);
  void perform(FollowLogs follow);
  void perform(CollectLogs collect);
  void perform(CheckHealth check) { health_checks_.check(check.attempt); }
  void perform(const SendReport& send);
  void perform(const CheckShutdown& check) { last_word_.check(check); }
  void perform(ShutDown shut_down);

  platform::AgentConfig config_;
  std::filesystem::path state_folder_;
  Host host_;
  std::uint64_t boot_;
  Agent agent_;
  /// Shared with detached threads, which may outlive the daemon.
  std::shared_ptr<platform::Mailbox> mailbox_ = std::make_shared<platform::Mailbox>();
  platform::GroupWriter writer_;
  std::string store_trouble_;

  std::optional<platform::Uplink> uplink_;
  std::string uplink_trouble_;
  bool heard_from_coordinator_ = false;
  bool had_orders_ = false;
  std::vector<AttemptId> ordered_to_run_;  ///< By the latest orders.
  Joiner joiner_{{config_.cluster, state_folder_, host_.facts.hardware_id, mailbox_,
                  [this] { return count_tasks(); }, [this] { on_new_identity(); }}};

  Engine engine_;
  TaskContainers tasks_;
  HistoryKeeper history_;
  Metering metering_;
  HealthChecks health_checks_{agent_, engine_, *mailbox_};
  Supervisor supervisor_;
  std::optional<LogShipper> logs_;  ///< Once the host has joined.
  std::vector<AttemptId> uncollected_;
  LastWord last_word_;
  Readiness readiness_;
  WakeRelay relay_;
  GpuWatch gpus_{config_, host_.roots.procfs, agent_, mailbox_};
  RemoteCommands remote_commands_{engine_};

  Time next_tick_;
  bool said_to_advise_ = false;
  platform::Service service_;

  std::mutex snapshot_mutex_;
  std::condition_variable snapshot_made_;
  std::shared_ptr<const MetricsSnapshot> snapshot_;
  enum class Snapshot { current, old, asked_for } snapshot_state_ = Snapshot::old;
  std::optional<platform::PageServer> metrics_;
};

}  // namespace wattle::agent
