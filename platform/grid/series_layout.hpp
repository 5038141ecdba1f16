#pragma once

// Where a table keeps the times and the figures of a series, and what its times mean.

#include <span>

#include "platform/grid/rate_source.hpp"
#include "platform/reading/fields.hpp"

namespace wattle::platform {

struct SeriesLayout {
  char separator = ',';
  std::vector<std::string> header;
  std::size_t first_row = 0;  ///< Among the lines, from 0.
  std::size_t time = 0;
  std::optional<std::size_t> clock;  ///< The time of day, if `time` holds only dates.
  std::size_t value = 0;
  bool marks_ends = false;
  bool is_local = false;
  DateOrder date_order = DateOrder::unknown;

  /// Of a row that has a field for each title.
  [[nodiscard]] std::string time_in(std::span<const std::string> row) const;
};

Result<SeriesLayout> find_series_layout(std::span<const std::string> lines, const SeriesFile& file,
                                        RateKind kind);

/// A date, or Unix time in seconds or milliseconds.
Reading<Time> read_moment(std::string_view text, DateOrder order);
/// Whether that text says where it lies against UTC.
bool names_zone(std::string_view moment);

}  // namespace wattle::platform
