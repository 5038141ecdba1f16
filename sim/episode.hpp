#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/logic/scaling/policy.hpp"
#include "core/messages.hpp"
#include "sim/machine.hpp"

namespace wattle::sim {

struct EpisodeTask {
  TaskSpec spec;  ///< What the agent is told.
  Program program;
  Time arrival;
  std::optional<Time> deadline;
  Precedent precedent;

  [[nodiscard]] bool is_service() const { return program.demand != nullptr; }
};

/// The life of one host, from its first task until all but its services have ended. Task `i` runs as attempt
/// `i`. Each must fit the host, and waits its turn until it fits beside those that run.
struct Episode {
  Resources capacity;
  PowerCurve curve;
  Duration slot = 30s;
  std::vector<EpisodeTask> tasks;  ///< In order of arrival.
};

struct EpisodeResult {
  Joules energy;  ///< The host counts as off whenever it is empty.
  Time end;
  int finished = 0;
  int late = 0;
  int resizes = 0;
};

EpisodeResult run_episode(const Episode& episode, std::unique_ptr<agent::ScalingPolicy> policy);

/// For a trainer, which watches the machine and may cut the episode short. `machine` must be new.
EpisodeResult run_episode(const Episode& episode, std::unique_ptr<agent::ScalingPolicy> policy,
                          Machine& machine, const std::function<bool()>& go_on);

}  // namespace wattle::sim
