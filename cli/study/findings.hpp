#pragma once

// What the runs of a comparison say.

#include <map>
#include <string>
#include <vector>

#include "cli/study/comparison.hpp"
#include "cli/study/statistics.hpp"

namespace wattle::study {

/// From the differences, seed by seed. Negative if more is used.
struct Saving {
  Estimate kwh;
  Estimate share;  ///< Of the baseline's energy.
};

struct Standing {
  Estimate energy_kwh;
  Estimate cost;
  std::optional<Estimate> co2e_grams;
  std::map<std::string_view, Estimate> service;  ///< By the names of `service_measures`.
  std::vector<Saving> savings;                   ///< Against each baseline, unless it is one.
};

struct Findings {
  /// The stretch of time that energies count: for each seed, that of the longest run.
  Estimate span_seconds;
  /// A second baseline that runs past that. Its energy, and both sides of a saving against it, count to its
  /// end.
  std::string ends_later;
  std::vector<Standing> standings;  ///< One for each policy.
  std::vector<Saving> split;        ///< One for each step, as shares of the first baseline's energy.
  bool depends_on_seed = false;
  std::vector<std::string> warnings;
  std::vector<std::string> assumptions;
};

Findings find(const Plan& plan, const Comparison& comparison);

/// The run's own, and what its cost and CO2e leave out.
std::vector<std::string> warnings_of(const Plan& plan, const Run& run);

/// The world's, and those that hold for any simulation.
std::vector<std::string> assumptions_of(const Plan& plan, const Comparison& comparison);

}  // namespace wattle::study
