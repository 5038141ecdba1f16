#pragma once

// For a terminal.

#include <string>

#include "cli/study/comparison.hpp"

namespace wattle::study {

/// Of the last policy of the only comparison.
std::string simulation_text(const Plan& plan);
std::string comparisons_text(const Plan& plan);

}  // namespace wattle::study
