// The part of text.hpp that reads and writes RFC 3339.

#include <fmt/core.h>

#include <optional>

#include "core/text.hpp"

namespace wattle {
namespace {

using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

/// Reads from left to right, and remembers whether all was as expected.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void expect(std::string_view any_of) { good_ = skip(any_of) && good_; }

  std::optional<int> digit() {
    const char next = rest_.empty() ? ' ' : rest_[0];
    return skip("0123456789") ? std::optional(next - '0') : std::nullopt;
  }
  int number(int width, int most) {
    int value = 0;
    for (int place = 0; place < width; ++place) {
      const auto next = digit();
      good_ = good_ && next;
      value = value * 10 + next.value_or(0);
    }
    good_ = good_ && value <= most;
    return value;
  }

  [[nodiscard]] bool good() const { return good_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  bool good_ = true;
};

std::chrono::year_month_day read_date(Cursor& cursor) {
  const std::chrono::year year(cursor.number(4, 9999));
  cursor.expect("-");
  const std::chrono::month month(cursor.number(2, 12));
  cursor.expect("-");
  return year / month / cursor.number(2, 31);
}

Duration read_time_of_day(Cursor& cursor) {
  Duration time = hours(cursor.number(2, 23));
  cursor.expect(":");
  time += minutes(cursor.number(2, 59));
  if (!cursor.skip(":")) return time;
  time += seconds(cursor.number(2, 60));
  if (!cursor.skip(".")) return time;
  time += 100ms * cursor.number(1, 9);
  for (Duration place = 10ms; const auto digit = cursor.digit(); place /= 10) time += place * *digit;
  return time;
}

Duration read_zone(Cursor& cursor) {
  cursor.skip(" ");
  if (cursor.skip("Zz")) return {};
  const bool west = cursor.skip("-");
  if (!west) cursor.expect("+");
  Duration offset = hours(cursor.number(2, 23));
  cursor.skip(":");
  offset += minutes(cursor.number(2, 59));
  return west ? -offset : offset;
}

}  // namespace

Result<Time> parse_time(std::string_view text) {
  const auto refuse = [&](std::string why) {
    return fail(fmt::format("{} is not a time", in_quotes(text)), std::move(why),
                "write it like 2027-01-05T08:00:00Z or 2027-01-05T09:00:00+01:00");
  };
  Cursor cursor(trimmed(text));
  const auto date = read_date(cursor);
  cursor.expect("Tt ");
  const Duration time_of_day = read_time_of_day(cursor);
  if (cursor.good() && cursor.at_end()) return refuse("it has no zone");
  const Duration offset = read_zone(cursor);
  if (!cursor.good() || !cursor.at_end()) return refuse({});
  if (!date.ok()) return refuse("there is no such day");
  const Time time = std::chrono::sys_days(date) + time_of_day - offset;
  if (time < Time{} || time > latest_time) return refuse("it is outside the years 1970 to 9999");
  return time;
}

std::string to_text(Time time) {
  if (time > latest_time) return "never";
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  std::string fraction = fmt::format(".{:06}", clock.subseconds().count());
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(), fraction);
}

}  // namespace wattle
