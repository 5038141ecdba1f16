#pragma once

// Each gives a whole document, in ASCII. docs/simulate.md and docs/compare.md list the keys.

#include <optional>
#include <string>

#include "cli/study/comparison.hpp"

namespace wattle::study {

/// Of the last policy of the only comparison.
std::string simulation_json(const Plan& plan);
/// Of the only comparison.
std::string comparison_json(const Plan& plan);
/// Of all of them.
std::string experiment_json(const Plan& plan);

struct ExperimentSource {
  std::string name;
  std::string sha256;
};

/// All that it takes to get the same rows again.
std::string manifest_json(const Plan& plan, const std::optional<ExperimentSource>& experiment);

}  // namespace wattle::study
