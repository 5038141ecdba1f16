#pragma once

#include "train/log_study.hpp"
#include "train/unreal/world.hpp"

namespace wattle::train {

/// Each job is a group, of its first ten containers. The groups stay as long as it takes to fill the hosts as
/// far as the published ones do. `jobs` and `fleet` need not outlast the result.
Arrivals logged_groups(std::span<const sim::WorkloadJob> jobs, const sim::Fleet& fleet);

}  // namespace wattle::train
