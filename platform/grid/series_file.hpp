#pragma once

#include "platform/grid/rate_source.hpp"

namespace wattle::platform {

/// Of text, after unzipping. Ten years of quarter-hours in two columns are less than half of it.
inline constexpr Bytes largest_series = 32_MiB;

/// It fills all of the series but its `source`.
Result<RateSeries> read_series_file(const SeriesFile& file, RateKind kind);

/// How to name a unit of that kind.
std::string unit_cure(RateKind kind);

}  // namespace wattle::platform
