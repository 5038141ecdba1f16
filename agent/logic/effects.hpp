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
/// exists: `on_prepared`, or `on_ended` with `not_started`.
struct Prepare {
  Assignment assignment;
};
/// Start the container if it has never run: `on_started`, or `on_ended`.
struct Start {
  AttemptId attempt{};
};
/// Stop the container: `on_ended`. Repeated until that comes.
struct Stop {
  AttemptId attempt{};
  bool hand_over = false;  ///< Save its progress first, and say `Ending::moved` if that worked.
};
/// Send its output to the coordinator as it comes, until it ends. No answer.
struct FollowLogs {
  AttemptId attempt{};
};
/// Send all the output of an ended attempt: `on_logs_collected`, also if there is none to be had.
struct CollectLogs {
  AttemptId attempt{};
};
/// Remove the container, if there is one: `on_removed`. Repeated until that comes.
struct Remove {
  AttemptId attempt{};
};
struct SendReport {
  HostReport report;
};
/// Look afresh for what should keep the host on: `on_shutdown_checked`.
struct CheckShutdown {
  std::uint64_t request = 0;
};
/// Start the clean shutdown: `on_shutdown_failed` if it does not start.
struct ShutDown {
  bool sleep = false;
};

using Effect = std::variant<Save, Prepare, Start, Stop, Resize, FollowLogs, CollectLogs, Remove, SendReport,
                            CheckShutdown, ShutDown>;

}  // namespace wattle::agent
