#pragma once

// What the agent's state machine asks of its world. Each comment names the call that answers the effect.

#include <variant>
#include <vector>

#include "agent/logic/scaler.hpp"
#include "core/messages.hpp"

namespace wattle::agent {

/// What must survive a restart of the agent.
struct AttemptRecord {
  Assignment assignment;
  AttemptStatus status;
  std::string kernel_boot;  ///< Of the kernel that it was started under.
  /// Set once wattle has decided to stop it, so that the exit is not blamed on the program.
  std::optional<Ending> stop_cause;
};

/// Commit in one transaction, in order: `on_saved`.
struct Save {
  WriteId id{};
  std::vector<AttemptRecord> put;
  std::vector<AttemptId> erase;
};
/// Check it against the allow-lists, pull its image and create its container at the request, unless that
/// exists. For one that resumes from a checkpoint, fetch that in place of creating anything. `on_prepared`,
/// or `on_ended` with `not_started`.
struct Prepare {
  Assignment assignment;
};
/// Start or restore the container if it has never run: `on_started`, or `on_ended`. Say `not_started` only if
/// nothing of it ran or ever can, since another host may then take the task.
struct Start {
  AttemptId attempt{};
};
/// Stop the container: `on_ended`. Repeated until that comes.
struct Stop {
  AttemptId attempt{};
  /// In the way that its spec names. `on_ended` says `moved` once it has stopped and any checkpoint is whole
  /// on the disk, or how it ended by itself; `on_hand_over_failed` says that it runs on. Nothing else may end
  /// such an attempt, and after a crash this comes again whatever became of the first.
  bool hand_over = false;
};
/// Check it against the allow-lists, pull its image, and see that its checkpoint could be fetched and
/// restored: `on_expected`.
struct Expect {
  Arrival arrival;
};
/// From now on, these are the checkpoints that may be fetched. No answer.
struct Offers {
  std::vector<Offer> offers;
};
/// Send the magic packet: `on_relayed`.
struct Relay {
  WakeOnLanSwitch target;
};
/// Put every limit back and leave `Resize` effects undone; or apply the latest of them, and go on. No answer.
struct HandsOff {
  bool wanted = true;
};
/// Send its output to the coordinator as it comes, until it ends. No answer.
struct FollowLogs {
  AttemptId attempt{};
};
/// Send all the output of an ended attempt: `on_logs_collected`, also if there is none to be had.
struct CollectLogs {
  AttemptId attempt{};
};
/// Remove the container and the checkpoint, if there are any: `on_removed`. Repeated until that comes.
struct Remove {
  AttemptId attempt{};
};
/// Run its health check: `on_health`.
struct CheckHealth {
  AttemptId attempt{};
};
struct SendReport {
  HostReport report;
};
/// Look afresh for what should keep the host on: `on_shutdown_checked`.
struct CheckShutdown {
  std::uint64_t request = 0;
  bool sleep = false;
  std::string wake_mac;
};
/// Start the clean shutdown: `on_shutdown_failed` if it does not start.
struct ShutDown {
  bool sleep = false;
};

using Effect = std::variant<Save, Prepare, Start, Stop, Resize, FollowLogs, CollectLogs, Remove, SendReport,
                            CheckShutdown, ShutDown, Expect, Offers, Relay, HandsOff, CheckHealth>;

}  // namespace wattle::agent
