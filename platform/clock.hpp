#pragma once

#include "core/units.hpp"

namespace wattle::platform {

/// Unix time at the first call, plus all the time since, sleep included. Setting the date does not move it.
Time now();

}  // namespace wattle::platform
