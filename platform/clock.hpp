#pragma once

#include "core/units.hpp"

namespace wattle::platform {

/// Unix time at the first call, plus all the time since, sleep included. Setting the date does not move it.
Time now();

/// What to add to a time of `now` for the clock on the wall, in this machine's time zone.
Duration local_offset(Time time);

}  // namespace wattle::platform
