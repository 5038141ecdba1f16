#include "sim/inputs/formats/spreadsheet_times.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim::sheet {
namespace {

constexpr std::size_t most_rows_weighed = 1000;
constexpr std::string_view date_cure = "write dates like 2027-01-05";

Time midnight_before(Time time) { return std::chrono::floor<std::chrono::days>(time); }

bool holds_date(const Row& row, Column column) { return !row.is_number(column) && row.is_date(column); }

/// "20270105" or "05012027", in a column that names no unit.
bool may_be_bare_date(const Row& row, Column column) {
  const std::string_view text = row.text(column);
  if (text.size() != 8 || !row.is_number(column) || time_unit(row.unit(column))) return false;
  const auto is_date = [&](std::size_t year, std::size_t month, std::size_t day_of_month) {
    return text.substr(year, 2) <= "20" &&
           read_date(fmt::format("{}-{}-{}", text.substr(year, 4), text.substr(month, 2),
                                 text.substr(day_of_month, 2)),
                     DateOrder::unknown);
  };
  return is_date(0, 4, 6) || is_date(4, 2, 0) || is_date(4, 0, 2);
}

}  // namespace

std::optional<Duration> time_unit(std::string_view word) {
  if (word.empty() || word.find_first_of("0123456789") != word.npos) return std::nullopt;
  if (word == "week" || word == "weeks") return std::chrono::weeks(1);
  const auto unit = parse_duration(fmt::format("1{}", word));
  return unit ? std::optional(*unit) : std::nullopt;
}

std::optional<double> plain_number(const Layout& layout, Row& row, Column column, double least, double most) {
  if (row.text(column).empty() || !row.take(column, read_number(row.text(column), layout.separator == ';')))
    return std::nullopt;
  return row.number(column, least, most);
}

std::string with_point(Row& row, Column column) {
  std::string text(row.text(column));
  const std::size_t digits = text.find_first_not_of("0123456789.,");
  if (const auto number = row.take(column, read_number(std::string_view(text).substr(0, digits))))
    text = fmt::format("{:f}{}", *number,
                       stripped(std::string_view(text).substr(std::min(digits, text.size()))));
  return text;
}

std::string Times::cell(const Row& row, Column column) const {
  return fmt::format("{} in column {}", in_quotes(row.text(column)),
                     in_quotes(table_.layout().title(column)));
}

std::optional<Duration> Times::span(Row& row, Column column) {
  return span_up_to(row, column, most_run_seconds);
}

std::optional<Duration> Times::span_up_to(Row& row, Column column, double most_seconds) {
  if (row.text(column).empty()) return std::nullopt;
  const auto unit = time_unit(row.unit(column));
  if (row.is_number(column)) {
    if (!unit)
      log_.assume("Times without a unit are in seconds; a header such as \"runtime (min)\" changes that.");
    const double each = to_seconds(unit.value_or(1s));
    const auto number = plain_number(table_.layout(), row, column, 0, most_seconds / each);
    return number ? std::optional(from_seconds(*number * each)) : std::nullopt;
  }
  if (row.text(column).find(':') != std::string_view::npos)
    return row.take(column, read_clock(row.text(column), unit == 1h || unit == 1min ? unit : std::nullopt));
  const auto parsed = parse_duration(with_point(row, column));
  if (parsed && to_seconds(*parsed) <= most_seconds) return *parsed;
  row.fault(column);
  return std::nullopt;
}

std::optional<Time> Times::moment(Row& row, Column column) {
  if (row.text(column).empty()) return std::nullopt;
  const auto note = [&](std::string& first) {
    if (first.empty()) first = fmt::format("line {} has {}", table_.line(), cell(row, column));
  };
  if (holds_date(row, column)) {
    note(a_date_);
    return row.date(column);
  }
  auto since = read_time_of_day(row.text(column));
  if (!since) since = span_up_to(row, column, most_log_seconds);
  if (!since) return std::nullopt;
  note(a_number_);
  // A spreadsheet counts days from 1900, so these are the years 2000 to 2064.
  const bool may_be_day =
      row.is_number(column) && row.unit(column).empty() && *since > 36'525s && *since < 60'000s;
  all_may_be_days_ &= may_be_day;
  saw_day_fraction_ |= may_be_day && *since % 100ms != 0s;
  all_may_be_dates_ = all_may_be_dates_ && may_be_bare_date(row, column);
  return Time{*since};
}

std::optional<Time> Times::joined(Row& row, Column clock, Column date) {
  if (row.text(date).empty()) return moment(row, clock);
  const auto dated = moment(row, date);
  if (!dated || row.text(clock).empty()) return dated;
  const auto time_of_day = read_time_of_day(row.text(clock));
  const auto whole = time_of_day ? midnight_before(*dated) + *time_of_day : moment(row, clock);
  if (!whole) return std::nullopt;
  const bool agree = whole == dated || (holds_date(row, date) && dated == midnight_before(*dated) &&
                                        *whole > *dated && *whole <= *dated + 24h);
  if (!agree && a_clash_.empty())
    a_clash_ = fmt::format("line {}: {} and {} do not make one time", table_.line(), cell(row, date),
                           cell(row, clock));
  return whole;
}

/// A time of day with no date of its own is the next one on a clock that has dates.
std::optional<Time> Times::following(Row& row, Column clock, Column date, Time earlier) {
  const auto time_of_day =
      a_date_.empty() || row.has(date) ? std::nullopt : read_time_of_day(row.text(clock));
  if (!time_of_day) return joined(row, clock, date);
  const Time same_day = midnight_before(earlier) + *time_of_day;
  if (same_day >= earlier) return same_day;
  log_.assume("A time of day that is before the job's arrival or start is on the next day.");
  return same_day + 24h;
}

Times::Beginning Times::beginning(Row& row) {
  const Column start_date = row.has(start_day) ? start_day : day;
  Beginning times;
  if (row.has(arrival) || row.has(arrival_day) || (!row.has(start) && !row.has(start_day)))
    times.submitted = joined(row, arrival, row.has(arrival_day) ? arrival_day : day);
  else if (row.has(start_day))
    times.submitted = moment(row, day);
  times.started =
      times.submitted ? following(row, start, start_day, *times.submitted) : joined(row, start, start_date);
  return times;
}

std::optional<Duration> Times::length(Row& row, Time started) {
  if (const auto stated = span(row, runtime)) {
    if (row.is_number(runtime) && !time_unit(row.unit(runtime)) && ++rows_weighed_ <= most_rows_weighed)
      weigh_unit(row, *stated, started);
    return stated;
  }
  const auto ended = following(row, end, end_day, started);
  if (ended && to_seconds(*ended - started) > most_run_seconds) row.fault(row.has(end) ? end : end_day);
  return ended ? std::optional(*ended - started) : std::nullopt;
}

/// Works on copies, since a row that has a run time needs no sound end.
void Times::weigh_unit(Row row, Duration as_seconds, Time started) {
  Log unused;
  Times probe(table_, unused);
  probe.a_date_ = a_date_;
  const auto ended = probe.following(row, end, end_day, started);
  if (!ended || *ended <= started || as_seconds == 0s) return;
  const double between = to_seconds(*ended - started);
  for (const std::string_view word : {"s", "min", "h", "ms", "days", "us"}) {
    const double unit = to_seconds(time_unit(word).value_or(1s));
    // Either side may be rounded: the run time to its unit, and the times to minutes.
    if (std::abs(to_seconds(as_seconds) * unit - between) >=
        std::clamp(between / 2, 1.0, std::max(unit, 60.0)))
      continue;
    ++votes_[word];
    return;
  }
}

std::optional<Time> Times::due(Row& row, Time arrived) {
  if (const auto allowed = span(row, due_in)) return arrived + *allowed;
  if (!row.text(deadline_day).empty()) return joined(row, deadline, deadline_day);
  if (row.text(deadline).empty()) return std::nullopt;
  if (!a_date_.empty() && may_be_bare_date(row, deadline))
    row.fault(deadline, {"a date or seconds", date_cure});
  const bool is_plain = row.is_number(deadline) || read_time_of_day(row.text(deadline));
  if (is_plain ? !a_date_.empty() : !row.is_date(deadline)) return arrived + span(row, deadline).value_or(0s);
  if (is_plain)
    log_.assume("A deadline is on the same clock as the arrival; a column \"due in\" would count from it.");
  const auto time = moment(row, deadline);
  if (is_plain && time && *time <= arrived)
    row.fault(deadline, {"a time before the arrival, or a time allowed",
                         "for a time allowed, call the column \"due in\""});
  return time;
}

Result<> Times::check() const {
  if (!a_clash_.empty())
    return refuse(a_clash_, "give a date like 2027-01-05 and a time of day like 08:00, or rename one column");
  if (!a_date_.empty() && !a_number_.empty())
    return refuse(fmt::format("some of its times are dates and some are not: {}, and {}", a_date_, a_number_),
                  "write them all in one way");
  if (!a_number_.empty() && all_may_be_dates_)
    return refuse(a_number_ + ", which could mean a date or seconds",
                  fmt::format("{}, or name the unit in the header, like \"arrival (s)\"", date_cure));
  if (saw_day_fraction_ && all_may_be_days_)
    return refuse(
        "its times look like a spreadsheet's day numbers",
        "format them as dates, or name their unit in the header, like \"arrival (days)\" or \"arrival (s)\"");
  const auto likeliest = std::max_element(votes_.begin(), votes_.end(),
                                          [](const auto& a, const auto& b) { return a.second < b.second; });
  if (likeliest == votes_.end() || likeliest->first == "s") return {};
  const std::string& title = table_.layout().title(runtime);
  return refuse(
      fmt::format("column {} names no unit, and as seconds it contradicts the jobs' starts and ends",
                  in_quotes(title)),
      fmt::format("call it {}, which fits them", in_quotes(fmt::format("{} ({})", title, likeliest->first))));
}

}  // namespace wattle::sim::sheet
