#pragma once

#include <functional>
#include <string_view>

#include "cli/study/comparison.hpp"

namespace wattle::study {

/// A header, then a row for each input, policy and seed.
void write_runs_csv(const Plan& plan, const std::function<void(std::string_view)>& write);

}  // namespace wattle::study
