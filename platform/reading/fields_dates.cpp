// The part of fields.hpp that reads dates.

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"
#include "platform/reading/fields.hpp"

namespace wattle::platform {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

std::string_view take_any_of(std::string_view& text, std::string_view set) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(taken.size());
  return taken;
}

/// From 1, or 0 if the word abbreviates none of them.
int place_among(std::span<const std::string_view> names, std::string_view word) {
  const auto found =
      std::find_if(names.begin(), names.end(), [&](auto name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

int value_of(std::string_view number) {
  int value = -1;
  std::from_chars(number.data(), number.data() + number.size(), value);
  return value;
}

/// The three parts of a date as they stand, and what follows them.
struct WrittenDate {
  std::array<int, 3> parts{};
  bool year_first = false;
  std::optional<std::size_t> named_month;
  bool dotted = false;
  std::string_view rest;
};

std::optional<WrittenDate> take_date(std::string_view text) {
  if (std::string_view after = text; place_among(day_names, take_any_of(after, letters)) != 0) {
    take_any_of(after, ", ");
    text = after;
  }
  WrittenDate date;
  for (std::size_t place = 0; place < date.parts.size(); ++place) {
    if (place > 0) date.dotted = take_any_of(text, "-/., ").starts_with('.');
    const std::string_view number = take_any_of(text, digits);
    if (number.size() > 4) return std::nullopt;
    if (place == 0) date.year_first = number.size() == 4;
    date.parts.at(place) = value_of(number);
    if (!number.empty()) continue;
    date.parts.at(place) = place_among(month_names, take_any_of(text, letters));
    if (date.parts.at(place) == 0 || date.named_month || place == 2) return std::nullopt;
    date.named_month = place;
  }
  date.rest = text;
  return date;
}

DateOrder own_order(const WrittenDate& date) {
  if (date.year_first || date.named_month) return DateOrder::unknown;
  if (date.parts[0] > 12 || date.dotted) return DateOrder::day_first;
  return date.parts[1] > 12 ? DateOrder::month_first : DateOrder::unknown;
}

std::optional<Duration> take_time_of_day(std::string_view& text) {
  const auto clock = read_clock(take_any_of(text, "0123456789:."), 1h);
  if (!clock || *clock > 24h) return std::nullopt;
  text = stripped(text);
  if (!text.starts_with("am") && !text.starts_with("pm")) return *clock;
  const Duration half = text[0] == 'p' ? 12h : 0h;
  text = stripped(text.substr(2));
  return *clock < 13h ? std::optional(*clock % 12h + half) : std::nullopt;
}

std::optional<Duration> read_zone(std::string_view text) {
  if (text.starts_with("utc") || text.starts_with("gmt")) text.remove_prefix(3);
  if (text.empty() || text == "z") return Duration{};
  const std::string_view sign = take_any_of(text, "+-");
  std::string number(text);
  std::erase(number, ':');
  if (sign.size() != 1 || number.empty() || number.size() > 4 ||
      number.find_first_not_of(digits) != number.npos)
    return std::nullopt;
  const int written = value_of(number) * (number.size() <= 2 ? 100 : 1);
  const Duration offset = written / 100 * 1h + written % 100 * 1min;
  // No place lies further from UTC, so "15:00-16:00" is a span of time and not a time with its zone.
  constexpr Duration furthest_zone = 14h;
  if (written % 100 >= 60 || offset > furthest_zone) return std::nullopt;
  return sign == "-" ? -offset : offset;
}

}  // namespace

DateOrder date_order_of(std::string_view text) {
  const std::string lower = lower_case(text);
  const auto date = take_date(lower);
  // Neither a version nor an address has a year in its third place and then an end or a time of day.
  const bool is_date = date && date->parts[2] >= 10 && (date->rest.empty() || date->rest[0] == ' ') &&
                       text.find_first_of("/-") != text.npos;
  return is_date ? own_order(*date) : DateOrder::unknown;
}

Reading<Time> read_date(std::string_view text, DateOrder order) {
  const auto unreadable = tl::unexpected(Doubt{});
  const std::string lower = lower_case(text);
  auto date = take_date(lower);
  if (!date) return unreadable;
  take_any_of(date->rest, "t, ");
  const auto time = date->rest.empty() ? Duration{} : take_time_of_day(date->rest);
  const auto zone = read_zone(date->rest);
  if (!time || !zone) return unreadable;

  auto [day, month, year] = date->parts;
  if (date->named_month)
    order = date->named_month == 0 ? DateOrder::month_first : DateOrder::day_first;
  else if (date->dotted)
    order = DateOrder::day_first;
  if (date->year_first)
    std::swap(day, year);
  else if (order == DateOrder::month_first)
    std::swap(day, month);
  else if (order == DateOrder::unknown && day != month)
    return tl::unexpected(Doubt{"the day first or the month first", "write dates like 2027-01-05"});
  if (year < 100) year += year < 70 ? 2000 : 1900;
  if (month > 12 || day > 31 || year < 1970) return unreadable;
  const auto calendar = std::chrono::year(year) / month / day;
  if (!calendar.ok()) return unreadable;
  return std::chrono::sys_days(calendar) + *time - *zone;
}

std::optional<Duration> read_time_of_day(std::string_view text) {
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const auto time = take_time_of_day(rest);
  return rest.empty() ? time : std::nullopt;
}

}  // namespace wattle::platform
