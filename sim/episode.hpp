#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/logic/scaling/policy.hpp"
#include "core/job.hpp"
#include "sim/machine.hpp"

namespace wattle::sim {

struct EpisodeTask {
  TaskSpec spec;  ///< What the agent is told.
  Program program;
  Time arrival;
  std::optional<Time> deadline;
};

/// The life of one host, from its first task until it is empty for good. Task `i` runs as attempt `i`.
/// The requests of all tasks together must fit the host.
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
