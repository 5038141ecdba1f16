#pragma once

#include "cli/options.hpp"

namespace wattle::cli {

/// `wattle simulate --faults`. A single seed is told as it happens.
Status simulate_faults(const Globals& globals, std::uint32_t first_seed, std::uint32_t seeds);

}  // namespace wattle::cli
