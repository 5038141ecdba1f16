#pragma once

#include <map>
#include <optional>
#include <stop_token>

#include "agent/host/engine/engine.hpp"
#include "agent/logic/agent.hpp"
#include "platform/workers.hpp"

namespace wattle::agent {

/// Runs tasks' health checks through the engine's `exec`. Podman's own need systemd timers, and neither
/// engine's would stop a task. It belongs to the loop's thread. Close the engine before destroying it.
class HealthChecks {
 public:
  HealthChecks(Agent& agent, Engine& engine, platform::Mailbox& mailbox)
      : agent_(agent), engine_(engine), mailbox_(mailbox) {}
  HealthChecks(const HealthChecks&) = delete;
  ~HealthChecks() { stop_.request_stop(); }

  void check(AttemptId attempt);
  /// How its latest check failed, if it did. Never its output, which anyone could then read.
  std::string take_failure(AttemptId attempt);

 private:
  Agent& agent_;
  Engine& engine_;
  platform::Mailbox& mailbox_;
  std::stop_source stop_;
  std::map<AttemptId, std::string> failures_;
  std::optional<platform::Workers> workers_;  ///< From the first check on.
};

}  // namespace wattle::agent
