#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/worth.hpp"

namespace wattle::sim {

/// Where a fleet's energy went.
struct EnergyUse {
  Joules working;    ///< On, with at least one task.
  Joules idle;       ///< On, and empty.
  Joules switching;  ///< Between two power states.
  Joules asleep;
  Joules off;

  [[nodiscard]] Joules total() const { return working + idle + switching + asleep + off; }
  bool operator==(const EnergyUse&) const = default;
};

/// Means over one step of a timeline. The numbers of hosts add up to the fleet.
struct Moment {
  Watts power;
  double working = 0;
  double idle = 0;
  double switching = 0;
  double asleep = 0;
  double off = 0;

  bool operator==(const Moment&) const = default;
};

struct Timeline {
  Duration step{};
  std::vector<Moment> moments;  ///< From the start; a few hundred. The last may cover less than a step.

  bool operator==(const Timeline&) const = default;
};

/// From a task's arrival to its start, over the tasks that started.
struct Waits {
  Duration mean{};
  Duration p95{};  ///< To within 2%.
  Duration longest{};

  bool operator==(const Waits&) const = default;
};

struct RunResult {
  /// Energy counts up to here: the last thing that happened or, if that is later, when the last task would
  /// have ended had each started on arrival and run at its request.
  Duration span{};
  EnergyUse energy;
  Worth worth;  ///< Of that energy, by the run's tariffs.
  Timeline timeline;
  Watts resting_power;  ///< What the fleet would go on drawing after `span`.

  std::uint64_t jobs = 0;
  std::uint64_t tasks = 0;
  std::uint64_t late = 0;      ///< Tasks that ended after their job's deadline.
  std::uint64_t rejected = 0;  ///< Tasks that never started.
  /// Those of them that were not turned away at their job's own wish, by reason.
  std::map<std::string, std::uint64_t> unplaceable;
  CoreSeconds work;  ///< Of all tasks: the request times the run time.
  CoreSeconds rejected_work;
  /// The share of the CPU time that services wanted and did not get, if there were any.
  std::optional<double> unmet_demand;
  double slav = 0;  ///< The share of requested CPU time that overcommitted hosts did not deliver.
  Waits waits;
  std::vector<std::string> loose_ends;  ///< As in placement/link_loads.hpp.

  std::uint64_t resizes = 0;
  std::uint64_t moves = 0;
  std::uint64_t power_ons = 0;   ///< From off or asleep.
  std::uint64_t power_offs = 0;  ///< To off or asleep.

  bool operator==(const RunResult&) const = default;
};

}  // namespace wattle::sim
