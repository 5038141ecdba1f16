#pragma once

#include "sim/inputs/log.hpp"

namespace wattle::sim {

/// A log that lasts `span`, pieced together from stretches of this one, so that bursts stay bursts. With
/// `jobs`, each stretch is thinned or thickened to give about so many. A run that the log cut short gets a
/// drawn end. The new log's assumptions say how.
Result<Log> resampled(const Log& log, Duration span, std::optional<std::uint32_t> jobs, std::uint64_t seed);

}  // namespace wattle::sim
