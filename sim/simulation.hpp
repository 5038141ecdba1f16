#pragma once

// A whole cluster in virtual time: the coordinator's and the agents' own state machines, on modelled hosts.

#include <functional>
#include <memory>
#include <string_view>

#include "agent/logic/scaler.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/settings.hpp"
#include "core/tariff.hpp"
#include "models/odts.hpp"
#include "sim/fleet.hpp"
#include "sim/run_result.hpp"
#include "sim/workload.hpp"

namespace wattle::sim {

struct RunSetup {
  /// `scaling` goes to each host's factory as it is; `per-host` stands for qmix.
  coordinator::Settings settings;
  std::uint64_t seed = 1;
  /// Called once for each host, with a seed of its own. What it returns lasts through that host's boots.
  std::function<agent::ScalingFactory(std::uint64_t seed)> scaling_of_host;
  agent::ScalerRules scaler_rules;
  Tariffs tariffs;  ///< On the virtual clock.
  models::Library models;
  /// If set, it gets what `odts` has decided, some thousand steps at a time, while virtual time stands still.
  /// It returns the new weights, or null to leave them.
  std::function<std::shared_ptr<const models::Odts>(const models::OdtsLessons&)> learn;
  /// If set, it takes the place of `settings.placement`.
  std::unique_ptr<coordinator::PlacementPolicy> own_placement;

  /// If set, it gets the schedule as CSV, piece by piece.
  std::function<void(std::string_view)> write_schedule;
  /// If set, it is called now and then with the share of tasks that are over. An error ends the run.
  std::function<Result<>(double)> on_progress;
};

/// The same arguments give the same result, to the bit. Runs share nothing but their inputs, so threads may
/// play several at once.
Result<RunResult> simulate(const Workload& workload, const Fleet& fleet, RunSetup setup);

}  // namespace wattle::sim
