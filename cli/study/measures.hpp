#pragma once

// The numbers of a run, by the names that they have in JSON and CSV.

#include <optional>
#include <span>
#include <string_view>

#include "sim/run_result.hpp"

namespace wattle::study {

inline constexpr double joules_per_kwh = kilowatt_hour.value;
constexpr double kwh(Joules energy) { return energy.value / joules_per_kwh; }

struct Measure {
  std::string_view name;
  double (*of)(const sim::RunResult&);
  bool is_count = false;
};

/// How the work fared. These do not depend on how long energy is counted.
std::span<const Measure> service_measures();
/// Energy up to the run's own end, and where it went.
std::span<const Measure> energy_measures();

/// What the run's fleet has used by `span`, which is not before the run's end: from then on it rests.
Joules energy_until(const sim::RunResult& result, Duration span);

}  // namespace wattle::study
