#pragma once

// How long an input lasts. Hosts that are always on are charged for all of it, so one stray date would
// invent a saving.

#include "sim/inputs/input.hpp"

namespace wattle::sim {

/// States the span of the study's workload, and warns where one time seems to make most of it.
/// `origin` is the workload's zero, on the input's own clock.
void explain_span(Study& study, Duration origin);

}  // namespace wattle::sim
