#pragma once

// What a coordinator stores. Everything else it holds is rebuilt from these and from the hosts' reports.
// Enumerations are stored by number: add to their ends only.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/messages.hpp"

namespace wattle::coordinator {

/// `assigned` is on a host's orders, so it may have started. `unknown` may have run, and will not run again.
enum class TaskState { queued, assigned, running, done, failed, unknown, cancelled, rejected };

constexpr bool is_over(TaskState state) { return state >= TaskState::done; }
constexpr bool is_on_host(TaskState state) {
  return state == TaskState::assigned || state == TaskState::running;
}

/// docs/migration.md says what each step waits for, and what can be undone at it.
enum class MoveStep {
  expecting,  ///< The target gets ready, while the task runs on.
  saving,     ///< The source stops it.
  sending,    ///< Its next attempt is on the target's orders, and may not start.
  restoring,  ///< The handover: that attempt may start.
  returning,  ///< The move has failed, and its next attempt is on the source.
};

struct MoveUnderWay {
  MoveStep step = MoveStep::expecting;
  HostId source{};
  HostId target{};
  AttemptId from{};  ///< The source keeps it, with its checkpoint, until another runs.
  Time began;
  Time stopped;          ///< When the source was told to stop it.
  std::string endpoint;  ///< The source's. An agent that has just restarted does not report one yet.

  bool operator==(const MoveUnderWay&) const = default;
};

struct TaskMoves {
  std::optional<MoveUnderWay> present;
  std::uint32_t done = 0;
  Duration paused{};        ///< By all its moves, failed ones too.
  std::vector<Time> begun;  ///< Within the last day.

  // Of its present try.
  std::vector<AttemptId>
      earlier;  ///< Those that were handed over, oldest first. Their logs come before its own.
  std::optional<CoreSeconds> work_left;  ///< When its latest attempt began, if that is not its first.
  Duration ran{};
  std::optional<Time> first_started;

  bool operator==(const TaskMoves&) const = default;
};

struct MeasuredMove {
  Migrate way = Migrate::checkpoint;
  Bytes memory;
  Duration pause{};

  bool operator==(const MeasuredMove&) const = default;
};

struct TaskRecord {
  TaskId id;
  TaskState state = TaskState::queued;
  std::uint32_t tries = 0;
  bool stop_wanted = false;
  Time not_before;

  // Of its latest attempt.
  std::optional<AttemptId> attempt;
  std::optional<HostId> host;
  std::optional<Time> started;
  std::optional<Time> ended;
  std::optional<Outcome> outcome;
  Consumption consumed;

  Consumption consumed_before;  ///< By earlier attempts; energy only of those with the same source.
  EnergySource energy_source = EnergySource::model;
  EnergyScope energy_scope = EnergyScope::host;
  TaskMoves moves;
  bool restart_wanted = false;  ///< A linked service has a new address.

  bool operator==(const TaskRecord&) const = default;
};

struct Owner {
  std::uint32_t uid = 0;
  std::string name;
  std::vector<std::uint32_t> groups;  ///< As of the submission.

  bool operator==(const Owner&) const = default;
};

/// What a user has had of the cluster.
struct AccountRecord {
  std::uint32_t uid = 0;
  std::string name;
  double recent_share = 0;  ///< The share that they held, averaged with `queue.half_life`, up to `at`.
  Time at;
  Joules gpu_energy;  ///< Of their attempts that have ended.

  bool operator==(const AccountRecord&) const = default;
};

struct JobRecord {
  JobId id{};
  std::shared_ptr<const JobSpec> spec;
  Owner owner;
  std::string request_key;  ///< The client's, so that asking twice submits once.
  Time submitted;
  std::optional<Time> deadline;
  bool cancelled = false;
  std::optional<Time> ended;
};

/// `closing` has been asked to shut down, `stopping` has agreed, and `stuck` agreed but did not go off.
enum class PowerState { on, closing, stopping, stuck, off, waking };
enum class Hold { none, on, off };
/// `probing` asks the switch whether the running host is on; `cycling` takes it off and on again.
enum class PowerTest { none, probing, cycling };

/// That this switch woke this hardware.
struct WakeProof {
  std::string hardware_id;
  Duration boot_time{};
  Time at;
  bool relayed = false;  ///< An agent sent the magic packet.

  bool operator==(const WakeProof&) const = default;
};

struct PowerRecord {
  PowerSwitch power_switch;
  bool consent = false;
  std::optional<WakeProof> proof;
  std::optional<WakeProof> sleep_proof;  ///< Some boards wake from one state and not from the other.
  Hold hold = Hold::none;
  PowerTest test = PowerTest::none;
  std::string test_failure;

  PowerState state = PowerState::on;
  Time since;
  ShutdownRequest request;  ///< The latest.
  std::uint32_t asks = 0;   ///< Requests made for the present shutdown.
  bool off_verified = false;
  std::string fault;

  std::uint32_t offs = 0;
  std::uint32_t ons = 0;
  std::vector<Time> recent_offs;  ///< Within the last day.
  Duration verified_time_off{};   ///< Without the present spell.

  [[nodiscard]] Duration time_off_until(Time now) const {
    return verified_time_off + (off_verified ? now - since : Duration::zero());
  }
  bool operator==(const PowerRecord&) const = default;
};

/// A host that keeps failing tasks gets none.
struct Closure {
  Time until;
  std::string why;

  bool operator==(const Closure&) const = default;
};

/// A user's wish that a host be on.
struct Lease {
  std::uint32_t uid = 0;
  std::string holder;
  Time until;

  bool operator==(const Lease&) const = default;
};

struct HostRecord {
  HostId id{};
  std::string name;
  bool removed = false;  ///< Kept, so that finished tasks can still name it.
  bool drained = false;

  std::string key;       ///< Its agent's public key; empty until it joins.
  std::string join_key;  ///< The public half of its token, until it has reported with `key`.
  Time join_expires;
  bool join_used = false;
  std::string hardware_id;

  std::optional<HostFacts> facts;
  std::uint64_t boot = 0;
  std::optional<HostEnergy> energy;       ///< Of `boot`.
  std::vector<HostEnergy> energy_before;  ///< Of earlier boots, one sum for each source and scope.
  PowerRecord power;
  std::optional<Closure> closure;
  std::vector<Lease> leases;  ///< At most one for each user.

  [[nodiscard]] std::vector<HostEnergy> energy_in_all() const {
    std::vector<HostEnergy> sums = energy_before;
    if (!energy) return sums;
    for (HostEnergy& sum : sums) {
      if (sum.source != energy->source || sum.scope != energy->scope) continue;
      sum += *energy;
      return sums;
    }
    sums.push_back(*energy);
    return sums;
  }
  bool operator==(const HostRecord&) const = default;
};

struct Event {
  Time at;
  std::string kind;   ///< Such as "host.off". Programs match on it.
  std::string actor;  ///< A user's name, or "wattle".
  std::optional<JobId> job;
  std::string host;
  std::string text;
};

struct Counters {
  std::uint64_t epoch = 0;
  JobId next_job{1};
  AttemptId next_attempt{1};
};

/// A transaction; read back whole, without events and finished jobs, it is the state to start from.
struct Records {
  Counters counters;
  std::vector<JobRecord> jobs;
  std::vector<TaskRecord> tasks;
  std::vector<HostRecord> hosts;
  std::map<std::string, std::string> settings;
  std::vector<MeasuredMove>
      moves;  ///< The latest, oldest first. If there are any, they replace those stored.
  std::vector<Event> events;
  std::vector<AccountRecord> accounts;
};

}  // namespace wattle::coordinator
