#include "coordinator/logic/power/hours.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <utility>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr int day = 24 * 60;
constexpr int week = 7 * day;
constexpr std::size_t longest_text = 1000;
// The clock's zero fell on a Thursday.
constexpr Duration from_monday = 72h;

using Minutes = std::bitset<week>;
using Range = std::pair<int, int>;

std::optional<int> day_named(std::string_view word) {
  constexpr std::array<std::string_view, 7> names{"monday", "tuesday",  "wednesday", "thursday",
                                                  "friday", "saturday", "sunday"};
  const auto* found = std::ranges::find_if(
      names, [&](std::string_view name) { return word.size() >= 3 && name.starts_with(word); });
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

std::optional<int> minute_named(std::string_view word) {
  const auto parts = split(word, ':');
  if (parts.size() != 2 || parts[1].size() != 2) return std::nullopt;
  const auto hour = parse_whole_number(parts[0], 0, 24);
  const auto minute = parse_whole_number(parts[1], 0, 59);
  if (!hour || !minute || *hour * 60 + *minute > day) return std::nullopt;
  return static_cast<int>(*hour * 60 + *minute);
}

std::optional<Range> range_of(std::string_view word, std::optional<int> (*named)(std::string_view)) {
  const auto ends = split(word, '-');
  const auto first = named(ends.front());
  const auto last = named(ends.back());
  return ends.size() <= 2 && first && last ? std::optional(Range{*first, *last}) : std::nullopt;
}

// "Fri,Sat 19:00-07:00" reads as two nights, but would be a whole day and a night.
std::optional<std::string_view> doubtful_day(std::string_view text) {
  for (const std::string_view part : split(text, ';')) {
    const std::vector<std::string_view> entries = split(part, ',');
    for (std::size_t place = 0; place + 1 < entries.size(); ++place) {
      const auto has_times = [](std::string_view entry) { return entry.find(':') != std::string_view::npos; };
      if (!has_times(entries[place]) && has_times(entries[place + 1])) return trimmed(entries[place]);
    }
  }
  return std::nullopt;
}

bool add_entry(std::string_view entry, Minutes& minutes) {
  std::vector<std::string_view> words = split(entry, ' ');
  std::erase(words, "");
  if (words.empty()) return false;
  const auto days = range_of(words.front(), day_named);
  const auto times = range_of(words.back(), minute_named);
  if (words.size() != (days ? 1U : 0U) + (times ? 1U : 0U) || (times && times->first == times->second))
    return false;

  const auto [first_day, last_day] = days.value_or(Range{0, 6});
  const auto [from, to] = times.value_or(Range{0, day});
  for (int each = first_day; each <= last_day + (last_day < first_day ? 7 : 0); ++each) {
    for (int minute = from; minute < to + (to < from ? day : 0); ++minute)
      minutes.set((each * day + minute) % week);
  }
  return true;
}

}  // namespace

Result<Hours> Hours::parse(std::string_view text) {
  const std::string cure = R"(write "always", "never", or a list like "Mon-Fri 19:00-07:00, Sat-Sun")";
  if (text.size() > longest_text) return fail("that is more than 1000 characters", "", cure);
  std::string words = lower_case(trimmed(text));
  if (const auto days = doubtful_day(words)) {
    return fail(in_quotes(*days) + " could mean whole days, or the hours that follow", "",
                "give it hours of its own, or put ';' after it for whole days");
  }
  std::ranges::replace(words, ';', ',');
  Minutes minutes;
  if (words == "always") {
    minutes.set();
  } else if (words != "never") {
    for (const std::string_view entry : split(words, ',')) {
      if (!add_entry(entry, minutes))
        return fail(in_quotes(trimmed(entry)) + " is not days, times of a 24-hour clock, or both", "", cure);
    }
  }
  Hours hours;
  hours.text_ = trimmed(text);
  hours.on_monday_midnight_ = minutes[week - 1];
  for (int minute = 0; minute < week; ++minute) {
    if (minutes[minute] != minutes[(minute + week - 1) % week]) hours.changes_.push_back(minute);
  }
  return hours;
}

Hours::Stretch Hours::at(Time time, const TimeZone& zone) const {
  if (changes_.empty()) return {.within = on_monday_midnight_};
  const Duration offset = zone ? zone(time) : Duration::zero();
  const Duration into_week = (time.time_since_epoch() + offset + from_monday + 1min * week) % (1min * week);
  const auto next = std::upper_bound(changes_.begin(), changes_.end(), into_week / 1min);
  const int next_minute = next == changes_.end() ? changes_.front() + week : *next;
  Time until = time + 1min * next_minute - into_week;
  // The clocks may change before then.
  if (zone) until = std::max(until + offset - zone(until), std::min(until, time + 1min));
  return {.within = on_monday_midnight_ == ((next - changes_.begin()) % 2 == 0), .until = until};
}

}  // namespace wattle::coordinator
