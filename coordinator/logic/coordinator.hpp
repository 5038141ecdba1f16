#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/effects.hpp"
#include "coordinator/logic/membership.hpp"
#include "coordinator/logic/migration/migrator.hpp"
#include "coordinator/logic/power/leases.hpp"
#include "coordinator/logic/power/manager.hpp"
#include "coordinator/logic/scheduler.hpp"

namespace wattle::coordinator {

struct CoordinatorSetup {
  Settings defaults;            ///< What is stored overrides these.
  std::string own_kernel_boot;  ///< A host that reports the same one is never switched off.
  std::uint64_t seed = 1;       ///< For policies that draw lots.
  /// A simulation in which nothing crashes can do without `Store` effects, events and tasks' environments.
  bool keeps_records = true;
  TimeZone time_zone;                        ///< For `power.off_hours`. Empty is UTC.
  std::optional<double> modelled_move_cost;  ///< As in `Cluster`.
};

/// The cluster's state machine. It does no I/O: call its other functions as things happen, then `advance`,
/// and carry out the effects that it returns. The daemon and the simulator both drive this class.
class Coordinator {
 public:
  static Result<Coordinator> create(CoordinatorSetup setup, const Records& stored, Time now);

  // Nobody may be told that one of these took effect before `all_stored_by` is confirmed.
  /// A job that it is to wait for, and that is no longer in memory, counts as having succeeded.
  Result<JobId> submit(JobSpec spec, Owner owner, std::string request_key, Time now);
  /// Does nothing to a job that has ended.
  void cancel(JobId id, std::string_view actor, Time now);
  Result<std::string> set(std::string_view name, std::string_view value, std::string_view actor, Time now);
  [[nodiscard]] HostCommands hosts(std::string actor, Time now, std::string_view reason = {});
  Result<> enrol(HostId host, const std::string& key, const std::string& hardware_id, Time now);
  Result<std::vector<HostId>> reserve(const Owner& user, const LeaseWish& wish, Time now) {
    return take_leases(cluster_, user, wish, now);
  }
  Result<std::vector<HostId>> release(const Owner& user, std::string_view target, bool everyones, Time now) {
    return end_leases(cluster_, user, target, everyones, now);
  }
  /// For what the daemon does by itself.
  void log(Event event) { cluster_.log(std::move(event)); }

  /// Stops all moves and shutdowns, has every limit put back, and wakes all hosts. None of that waits for the
  /// store.
  void panic(std::string_view actor, Time now, std::string_view reason = {});
  void resume(std::string_view actor, Time now);
  [[nodiscard]] bool is_panic_stored() const {
    return panic_stored_by_ && *panic_stored_by_ <= stored_through_;
  }

  /// Before the first `advance`: the jobs in the store, oldest first, so that a restart forgets nothing.
  void learn_from(std::span<const Job> jobs);
  void set_tariffs(Tariffs tariffs);
  /// What runs already runs on.
  void set_caps(std::vector<Cap> caps);
  void set_models(models::Library models) { cluster_.models = std::move(models); }
  /// What `odts` has decided since the last call, and what came of it.
  [[nodiscard]] models::OdtsLessons take_lessons() { return std::exchange(cluster_.lessons, {}); }
  void on_learned(std::shared_ptr<const models::Odts> odts) { cluster_.models.set_odts(std::move(odts)); }

  /// Has the task's host stream its output for a while. Otherwise it is collected at the end.
  void want_logs(TaskId task, Time now);

  /// `host` is whose key it came under. False if it is stale or a clone's, and so gets no answer.
  bool on_report(HostId host, const HostReport& report, Time now);
  void on_stored(WriteId through);
  /// Where its own machine can broadcast. Magic packets for other segments go through agents.
  void on_own_segments(std::vector<Segment> segments);
  void on_switch_read(HostId host, const Result<bool>& is_on, Time now);
  void on_switched_on(HostId host, const Result<>& result, Time now);

  /// Does all that is due by `now`, and hands over the effects of that and of the events before it.
  [[nodiscard]] std::vector<Effect> advance(Time now);
  /// When to call `advance` if nothing happens first.
  [[nodiscard]] Time next_wakeup() const;
  /// After `advance`: the write whose confirmation means that all so far is stored.
  [[nodiscard]] WriteId all_stored_by() const { return last_write_; }

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] std::optional<PlacementReason> why_waiting(const Job& job, const Task& task, Time now) const {
    return scheduler_.why_waiting(cluster_, job, task, now);
  }
  /// For a host that is on; nothing if it is about to go off.
  [[nodiscard]] std::optional<StaysOn> why_on(const Host& host, Time now) const;

  /// For a simulation or a test that brings a policy of its own.
  void set_placement_policy(std::unique_ptr<PlacementPolicy> policy) {
    scheduler_.set_policy(cluster_, std::move(policy));
  }
  void set_migration_policy(std::unique_ptr<MigrationPolicy> policy) {
    migrator_.set_policy(std::move(policy));
  }

 private:
  Coordinator(CoordinatorSetup setup, const Records& stored, Time now);

  void store_changes();
  void send_orders(Time now);
  void set_panic(bool panic, std::string_view actor, std::string_view reason, Time now);

  Cluster cluster_;
  Scheduler scheduler_;
  Migrator migrator_;
  PowerManager power_;

  std::vector<Effect> effects_;
  WriteId last_write_{};
  WriteId stored_through_{};
  std::optional<WriteId> panic_stored_by_;
  std::uint64_t orders_sent_ = 0;
  /// Orders wait until the state that they tell of is stored; at most one set for each host.
  std::deque<std::pair<WriteId, SendOrders>> held_orders_;
  std::set<HostId> hosts_with_held_orders_;
  /// A finished job leaves memory once the store can answer for it.
  std::deque<std::pair<WriteId, JobId>> finished_jobs_;
};

}  // namespace wattle::coordinator
