#pragma once

// Rows and values, as programs and spreadsheets save them and as people type them.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::platform {

/// Without the blanks around it, no-break spaces and byte order marks among them.
std::string_view stripped(std::string_view text);

/// Fills `fields`, without their quotes. A blank as the separator stands for any run of blanks.
/// Returns false if the line ends within quotes.
bool split_fields(std::string_view line, char separator, std::vector<std::string>& fields);

/// Whether the field is empty, or holds "NA" or its like.
bool is_missing(std::string_view field);

/// A value that is unreadable costs its row. One that could mean two things stops the reading, since
/// its whole column is then in doubt.
struct Doubt {
  std::string_view meanings;  ///< Empty if it is merely unreadable.
  std::string_view cure;
};
template <class T>
using Reading = tl::expected<T, Doubt>;

/// Takes a decimal comma, and groups of thousands. Where `points_may_group`, "1.234" is in doubt as "1,234"
/// is.
Reading<double> read_number(std::string_view text, bool points_may_group = false);

/// "1:30:00", "2-01:30:00" or "2 days, 1:30:00". "1:30" counts in `first_of_two`, if there is one.
Reading<Duration> read_clock(std::string_view text, std::optional<Duration> first_of_two);

enum class DateOrder { unknown, day_first, month_first };
/// What this text shows of the order in dates such as 13/01/2027.
DateOrder date_order_of(std::string_view text);
/// A date with or without a time of day, in UTC unless it names an offset.
Reading<Time> read_date(std::string_view text, DateOrder order);
/// "8:30", "08:30:15.5", "8:30 PM"
std::optional<Duration> read_time_of_day(std::string_view text);

}  // namespace wattle::platform
