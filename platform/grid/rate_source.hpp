#pragma once

// A price or a carbon intensity as its user gives it: a number, a daily schedule or a file. See docs/grid.md.

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.hpp"
#include "core/rate.hpp"
#include "platform/grid/rate_unit.hpp"

namespace wattle::platform {

inline constexpr double highest_price = 1'000'000;
inline constexpr double most_grams = 5000;

/// A table, and the options after its name. One that is empty is left to the header.
struct SeriesFile {
  std::string path;
  std::string column;
  std::string time;
  std::string unit;
  std::string marks;  ///< "start" or "end"
  std::string zone;   ///< "utc" or "local"
  std::string gaps;   ///< "hold"
};

using DailySchedule = std::vector<Tariff::DailyStep>;
using RateSource = std::variant<double, DailySchedule, SeriesFile>;

/// It opens no file.
Result<RateSource> parse_rate_source(std::string_view text, RateKind kind);

/// A relative path starts at `folder`. Local time is this machine's.
Result<Rate> read_rate(std::string_view text, RateKind kind, const std::filesystem::path& folder = {});

}  // namespace wattle::platform
