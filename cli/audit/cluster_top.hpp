#pragma once

#include "cli/audit/console.hpp"
#include "cli/options.hpp"

namespace wattle::cli {

/// `wattle top --cluster`. It fails if the coordinator misses the first frame, or the last of a count.
Status watch_cluster(const Globals& globals, const FramePlan& plan, const platform::Signals& signals);

}  // namespace wattle::cli
