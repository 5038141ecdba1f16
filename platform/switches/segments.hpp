#pragma once

#include <vector>

#include "core/host.hpp"

namespace wattle::platform {

/// The subnets that this machine can broadcast on now, in order. A bridge with no other machine behind it, as
/// engines make, is left out: many hosts have one with the same addresses.
std::vector<Segment> local_segments();

}  // namespace wattle::platform
