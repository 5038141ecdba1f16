#pragma once

#include <string>

#include "cli/study/comparison.hpp"

namespace wattle::study {

/// The page of `--html`. It is about the first policy after the baselines.
std::string comparison_html(const Plan& plan, const Comparison& comparison);

}  // namespace wattle::study
