#include "platform/grid/series_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/grid/series_layout.hpp"
#include "platform/reading/stream.hpp"

namespace wattle::platform {
namespace {

constexpr std::size_t most_lines = 1'000'000;
// So many intervals on each side of a row show the step around it.
constexpr std::size_t neighbours = 5;

struct Point {
  Time time;
  std::optional<double> value;
  std::size_t line = 0;
};

Result<std::vector<std::string>> lines_of(const std::string& path, Sha256& hash) {
  Stream bytes(file_bytes(path, hash));
  Stream plain(unzipped(bytes));
  Stream text(as_utf8(plain));
  std::vector<std::string> lines;
  for (Bytes size;;) {
    std::string line;
    const auto more = append_line(text, line, lines.size() + 1);
    if (!text.state()) return fail(text.state().error());
    if (!more) return fail(more.error());
    if (!*more) return lines;
    size += Bytes{std::ssize(line) + 1};
    if (size > largest_series || lines.size() == most_lines)
      return refuse(fmt::format("it has over {} of text or {} lines", to_text(largest_series), most_lines),
                    "give fewer years or columns");
    lines.push_back(std::move(line));
  }
}

/// When the clocks go back, a time comes twice. It is the first, unless the row before is not earlier.
Time from_local(Time on_the_wall, Time before) {
  const Time first = on_the_wall - local_offset(on_the_wall - 24h);
  const Time second = on_the_wall - local_offset(on_the_wall + 24h);
  const auto shows_it = [&](Time time) { return time + local_offset(time) == on_the_wall; };
  return shows_it(second) && (!shows_it(first) || first <= before) ? second : first;
}

Error unreadable(std::size_t line, std::string_view text, std::string_view title, const Doubt& doubt,
                 std::string_view wanted) {
  const std::string cell = fmt::format("line {}: {} in column {}", line, in_quotes(text), in_quotes(title));
  if (doubt.meanings.empty())
    return {{}, fmt::format("{} is not {}", cell, wanted), "mend or remove the row"};
  return {{}, fmt::format("{} could mean {}", cell, doubt.meanings), std::string(doubt.cure)};
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Blank lines, comments, totals and a repeated header have no digit where the time belongs.
bool is_remark(const std::string& line, const std::string& time) {
  return line.starts_with('#') || std::ranges::none_of(time, is_digit);
}

Result<std::vector<Point>> points_of(std::span<const std::string> lines, const SeriesLayout& layout) {
  std::vector<Point> points;
  std::vector<std::string> row;
  for (std::size_t line = layout.first_row + 1; line <= lines.size(); ++line) {
    split_fields(lines[line - 1], layout.separator, row);
    while (!row.empty() && row.back().empty()) row.pop_back();
    const std::size_t fields = row.size();
    row.resize(layout.header.size());
    const std::string when = layout.time_in(row);
    if (is_remark(lines[line - 1], when)) continue;
    const auto time = read_moment(when, layout.date_order);
    // A note below the table may hold digits too.
    if (!time && fields == 1 && !is_digit(when.front())) continue;
    if (!time) return fail(unreadable(line, when, layout.header[layout.time], time.error(), "a time"));
    if (fields > layout.header.size())
      return refuse(fmt::format("line {} has more fields than the header", line),
                    "write a point before the decimals, or give each column a title");
    Point point{*time, std::nullopt, line};
    if (layout.is_local && !names_zone(when))
      point.time = from_local(*time, points.empty() ? Time{} : points.back().time);
    if (const std::string& text = row[layout.value]; !is_missing(text)) {
      const auto value = read_number(text);
      if (!value) return fail(unreadable(line, text, layout.header[layout.value], value.error(), "a number"));
      point.value = *value;
    }
    points.push_back(point);
  }
  return points;
}

Result<> put_in_order(std::vector<Point>& points) {
  std::ranges::stable_sort(points, {}, &Point::time);
  const auto clash = std::ranges::adjacent_find(
      points, [](const Point& a, const Point& b) { return a.time == b.time && a.value != b.value; });
  if (clash != points.end())
    return refuse(
        fmt::format("lines {} and {} give different figures for {}", clash[0].line, clash[1].line,
                    to_text(clash->time)),
        "keep the rows of one region, with a time of day in each; for local times write FILE,zone=local");
  points.erase(std::unique(points.begin(), points.end(),
                           [](const Point& a, const Point& b) { return a.time == b.time; }),
               points.end());
  if (points.size() < 2 ||
      std::ranges::none_of(points, [](const Point& each) { return each.value.has_value(); }))
    return refuse("it has fewer than two times, or no figure", "for a flat rate, give the number itself");
  return {};
}

/// A header without a unit is believed only where the size of the figures leaves one meaning.
Result<RateUnit> unit_of(const std::string& title, const std::vector<Point>& points, RateKind kind) {
  constexpr double most_kilograms_or_money = 2;
  if (const auto unit = unit_in(title, kind)) return *unit;
  if (names_energy(title))
    return refuse("the unit of column " + in_quotes(title) + " is not understood", unit_cure(kind));
  double largest = 0;
  for (const Point& point : points) largest = std::max(largest, std::abs(point.value.value_or(0)));
  if (kind == RateKind::price && largest < most_kilograms_or_money)
    return RateUnit{.name = "taken to be for a kWh"};
  if (kind == RateKind::carbon && largest > 2 * most_kilograms_or_money)
    return RateUnit{.name = "taken to be g/kWh"};
  return refuse("column " + in_quotes(title) + " names no unit", unit_cure(kind));
}

Result<> convert(std::vector<Point>& points, const RateUnit& unit, RateKind kind) {
  for (Point& point : points) {
    if (!point.value) continue;
    const double value = *point.value * unit.factor;
    if (kind == RateKind::price ? std::abs(value) > highest_price : value < 0 || value > most_grams)
      return refuse(fmt::format("line {}: {} ({}) is out of range", point.line, *point.value, unit.name),
                    "check the unit, and leave a missing figure empty");
    point.value = value;
  }
  return {};
}

/// How long each row lasts, from the intervals between them. One that is much longer than those on both its
/// sides holds a gap. One that comes twice in a row is a change of step, however short that lasts.
std::vector<Duration> lengths_of(const std::vector<Duration>& intervals) {
  const auto median = [&](std::size_t first, std::size_t end) {
    std::vector<Duration> near(intervals.data() + first, intervals.data() + end);
    std::ranges::sort(near);
    return near.empty() ? Duration::zero() : near[(near.size() - 1) / 2];
  };
  std::vector<Duration> lengths = intervals;
  for (std::size_t at = 0; at < intervals.size() && intervals.size() > 1; ++at) {
    const Duration before = median(at - std::min(at, neighbours), at);
    const Duration after = median(at + 1, std::min(at + 1 + neighbours, intervals.size()));
    const Duration step = std::max(before, after);
    const bool repeats = (at > 0 && intervals[at - 1] == intervals[at]) ||
                         (at + 1 < intervals.size() && intervals[at + 1] == intervals[at]);
    if (intervals[at] * 2 > step * 3 && !repeats) lengths[at] = step;
  }
  return lengths;
}

Tariff tariff_of(const std::vector<Point>& points, bool marks_ends, bool holds) {
  std::vector<Duration> intervals;
  for (std::size_t next = 1; next < points.size(); ++next)
    intervals.push_back(points[next].time - points[next - 1].time);
  std::vector<Duration> lengths = holds ? intervals : lengths_of(intervals);
  const Duration outer = marks_ends ? lengths.front() : lengths.back();
  lengths.insert(marks_ends ? lengths.begin() : lengths.end(), outer);

  std::vector<Tariff::Step> steps;
  Time end;
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (!points[at].value) continue;
    const Time from = points[at].time - (marks_ends ? lengths[at] : Duration::zero());
    if (!steps.empty() && from > end) steps.push_back({end, std::nullopt});
    steps.push_back({from, points[at].value});
    end = from + lengths[at];
  }
  return {std::move(steps), end};
}

std::string reading_of(const SeriesFile& file, const SeriesLayout& layout, const RateUnit& unit,
                       const Tariff& tariff) {
  const Duration gaps = tariff.uncovered(*tariff.start(), *tariff.end());
  return fmt::format(
      "column {} ({}) of {}, from {} to {}{}; its times mark the {} of each step, in {} unless "
      "they name an offset",
      in_quotes(layout.header[layout.value]), unit.name, printable(file.path), to_text(*tariff.start()),
      to_text(*tariff.end()), gaps > Duration::zero() ? " with gaps of " + to_text(gaps) : "",
      layout.marks_ends ? "end" : "start", layout.is_local ? "local time" : "UTC");
}

Result<RateSeries> read(const SeriesFile& file, RateKind kind) {
  Sha256 hash;
  const auto lines = lines_of(file.path, hash);
  if (!lines) return fail(lines.error());
  const auto layout = find_series_layout(*lines, file, kind);
  if (!layout) return fail(layout.error());
  auto points = points_of(*lines, *layout);
  if (!points) return fail(points.error());
  if (auto ordered = put_in_order(*points); !ordered) return fail(ordered.error());
  const auto unit = unit_of(file.unit.empty() ? layout->header[layout->value] : file.unit, *points, kind);
  if (!unit) return fail(unit.error());
  if (auto converted = convert(*points, *unit, kind); !converted) return fail(converted.error());
  const auto tariff =
      std::make_shared<const Tariff>(tariff_of(*points, layout->marks_ends, file.gaps == "hold"));
  return RateSeries{.tariff = tariff,
                    .reading = reading_of(file, *layout, *unit, *tariff),
                    .currency = unit->currency,
                    .file = file.path,
                    .sha256 = hash.hexadecimal()};
}

}  // namespace

Result<RateSeries> read_series_file(const SeriesFile& file, RateKind kind) {
  return read(file, kind).map_error([&](const Error& error) { return named(error, file.path); });
}

std::string unit_cure(RateKind kind) {
  return kind == RateKind::price ? "name it like FILE,unit=EUR/MWh; USD/kWh and ct/kWh are others"
                                 : "name it like FILE,unit=g/kWh; kg/kWh and lbs/MWh are others";
}

}  // namespace wattle::platform
