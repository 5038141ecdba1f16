#pragma once

// What a coordinator and an agent tell each other: whole states, so that the next message repairs a lost one.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/host.hpp"
#include "core/ids.hpp"
#include "core/job.hpp"

namespace wattle {

/// Orders messages. The transport adds the protocol's version and the cluster's id.
struct Stamp {
  std::uint64_t epoch = 0;  ///< The coordinator's start; in a report, the newest that the agent has seen.
  std::uint64_t boot = 0;   ///< The agent's start; in orders, the one that they are meant for.
  std::uint64_t generation = 0;  ///< Counts the sender's messages.

  bool operator==(const Stamp&) const = default;
};

/// The agent that holds a checkpoint.
struct PeerAgent {
  std::string endpoint;
  std::string key;  ///< Its public key.

  bool operator==(const PeerAgent&) const = default;
};

/// What a moved task goes on from: a checkpoint if its spec says so, and otherwise its beginning.
struct Resumption {
  AttemptId from{};
  std::optional<CoreSeconds> work_left;  ///< What the owner's estimate has become.
  Duration ran{};                        ///< Counts against its time limit.
  std::optional<PeerAgent> source;       ///< Absent if the checkpoint is on this host, or there is none.
};

/// A task that will move here. It runs on undisturbed until this host has said that it can take it.
struct Arrival {
  AttemptId from{};
  std::shared_ptr<const TaskSpec> spec;  ///< Never null.
  std::optional<PeerAgent> source;       ///< If it comes with a checkpoint.
};

/// Lets one other agent fetch an attempt's checkpoint.
struct Offer {
  AttemptId attempt{};
  std::string key;

  bool operator==(const Offer&) const = default;
};

/// A target answers each `Arrival`. A source answers only if it cannot hand over, and the task then runs on.
struct MoveAnswer {
  AttemptId attempt{};  ///< The one that is to leave.
  std::string refusal;  ///< Empty if the host is ready.

  bool operator==(const MoveAnswer&) const = default;
};

/// What earlier runs of the same image and command have shown.
struct Precedent {
  std::optional<Duration> runtime;     ///< At the request. Only for a task without an estimate.
  std::optional<double> serial_share;  ///< The most of its work that does not spread over cores, from 0 to 1.

  bool operator==(const Precedent&) const = default;
};

struct Assignment {
  AttemptId attempt{};
  TaskId task;
  Time submitted;  ///< Tells this job from one that another store gave the same number.
  std::string job_name;
  JobKind kind = JobKind::batch;
  std::shared_ptr<const TaskSpec> spec;  ///< Never null.
  Labels env;                            ///< wattle's own variables, on top of the spec's.
  std::optional<Time> deadline;          ///< On the agent's clock.
  bool may_start = true;                 ///< False while linked tasks are still being prepared.
  std::optional<Resumption> resumes;
  std::string owner;  ///< The submitter's name, for the host's history.
  Precedent precedent;
  Labels addresses;               ///< Of linked tasks' hosts, by the names that it may call them.
  std::vector<std::string> gpus;  ///< Their UUIDs. Its agent chooses them.
};

/// Whether its container comes from a checkpoint.
inline bool restores(const Assignment& assignment) {
  return assignment.resumes && assignment.spec->migrate == Migrate::checkpoint;
}

/// Single use. It expires, so a late copy can never switch off a host that was opened again.
struct ShutdownRequest {
  std::uint64_t id = 0;
  Time expires;          ///< On the agent's clock.
  bool sleep = false;    ///< Suspend, and not off.
  std::string wake_mac;  ///< The card that must be armed, if Wake-on-LAN is how the host comes back.

  bool operator==(const ShutdownRequest&) const = default;
};

struct HostOrders {
  Stamp stamp;
  std::vector<Assignment> run;         ///< Attempts not yet reported as running. Omission stops nothing.
  std::vector<AttemptId> stop;         ///< With `hand_over`, the only way to end an attempt early.
  std::vector<AttemptId> hand_over;    ///< Save their progress, and end them as `moved`.
  std::vector<AttemptId> forget;       ///< Their outcome is stored, so their containers may go.
  std::vector<AttemptId> follow_logs;  ///< Someone is reading these now.
  std::vector<Arrival> expect;
  std::vector<Offer> offer;
  std::vector<WakeOnLanSwitch> wake;  ///< Hosts on its segments to send the magic packet to.
  std::optional<ShutdownRequest> shutdown;
  std::optional<ShutdownRequest>
      rehearsal;           ///< Say what would object, and stay on. No `shutdown` has its id.
  bool hands_off = false;  ///< Put every limit back, and change none.
  std::string scaling;     ///< Empty leaves the choice to the agent's configuration.
  Duration slot = 30s;
  Duration heartbeat = 5s;  ///< Zero asks for reports only when something changes.
};

enum class Ending {
  exited,
  out_of_memory,
  timed_out,
  stopped,      ///< On the coordinator's order.
  not_started,  ///< The host refused it, or could not pull or start it. Nothing of it ran.
  lost,         ///< It may have run, and how it ended cannot be known.
  moved,        ///< Its progress is saved for another attempt to go on from.
  unhealthy,    ///< Stopped, since its health check kept failing.
};

/// What kept an attempt from starting, where another host may well not have it.
enum class Obstacle { none, image_missing, image_architecture, gpus_taken };

struct Outcome {
  Ending ending = Ending::exited;
  std::optional<int> exit_code;
  std::string detail;
  Obstacle obstacle = Obstacle::none;

  [[nodiscard]] bool succeeded() const { return ending == Ending::exited && exit_code == 0; }
  bool operator==(const Outcome&) const = default;
};

/// `finishing` has ended, but its logs are not yet with the coordinator.
enum class AttemptPhase { preparing, ready, starting, running, finishing, ended };

/// What an attempt has used so far.
struct Consumption {
  CoreSeconds cpu;
  std::optional<Joules> energy;  ///< Of the host's source and scope. Absent is not zero.
  std::uint32_t resizes = 0;
  /// All that its GPUs drew while it had them. Only a meter of the whole host has some of it in `energy` too.
  std::optional<Joules> gpu_energy;

  bool operator==(const Consumption&) const = default;
};

/// What an attempt uses besides cores. Disk and network count from its start, both ways together.
struct Footprint {
  Bytes memory;
  Bytes disk;
  Bytes network;

  bool operator==(const Footprint&) const = default;
};

enum class Health { unknown, passing, failing };

struct AttemptStatus {
  AttemptId attempt{};
  TaskId task;
  Time submitted;
  AttemptPhase phase = AttemptPhase::preparing;
  Cores request;
  Bytes memory;
  Cores limit;
  std::string limit_reason;
  Consumption consumed;
  std::optional<Time> started;  ///< On the agent's clock, like `ended`.
  std::optional<Time> ended;
  std::optional<Outcome> outcome;
  std::optional<Footprint> footprint;
  Health health = Health::unknown;
  std::vector<std::string> gpus;

  bool operator==(const AttemptStatus&) const = default;
};

struct ShutdownAnswer {
  std::uint64_t request = 0;
  std::vector<std::string> objections;  ///< Empty if the host is shutting down.

  bool operator==(const ShutdownAnswer&) const = default;
};

/// What an attempt has lately been seen to exchange with one peer, both ways together.
struct Flow {
  AttemptId attempt{};
  std::optional<AttemptId> peer;  ///< If that runs on the same host. If not, it is at `address` and `port`.
  std::string address;
  std::uint16_t port = 0;
  BitsPerSecond rate;

  bool operator==(const Flow&) const = default;
};

/// It names no host: the key of the connection that it came over does.
struct HostReport {
  Stamp stamp;
  Time sent;
  HostFacts facts;
  std::string not_ready;  ///< Why the host can take no work now; empty if it can.
  std::vector<AttemptStatus> attempts;
  std::optional<HostEnergy> energy;
  std::optional<ShutdownAnswer> shutdown;
  std::optional<ShutdownAnswer> rehearsal;
  std::vector<Flow> flows;
  std::vector<MoveAnswer> moves;
  std::string relay_trouble;  ///< Why the latest magic packet did not leave.
  std::int32_t gpus_in_outside_use = 0;

  bool operator==(const HostReport&) const = default;
};

}  // namespace wattle
