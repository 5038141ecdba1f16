#include "platform/grid/series_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "platform/reading/stream.hpp"

namespace wattle::platform {
namespace {

using Fields = std::vector<std::string>;
using Places = std::vector<std::size_t>;

constexpr std::size_t lines_to_search = 1000;
constexpr std::string_view start_words = "start starting begin beginning from";
constexpr std::string_view end_words = "end ending to until";
constexpr std::string_view local_words = "local cet cest eet bst est edt cst cdt mst pst pdt ept aest";

bool has_word(std::string_view title, std::string_view wanted) {
  const Fields words = words_of_title(title);
  return std::ranges::any_of(split(wanted, ' '), [&](auto word) { return is_among(word, words); });
}

template <class T>
bool may_be(const Reading<T>& reading) {
  return reading || !reading.error().meanings.empty();
}

bool is_moment(const std::string& field) { return may_be(read_moment(field, DateOrder::unknown)); }
bool is_figure(const std::string& field) { return may_be(read_number(field)) && !is_moment(field); }

Places places_where(std::size_t count, const auto& wanted) {
  Places places;
  for (std::size_t place = 0; place < count; ++place)
    if (wanted(place)) places.push_back(place);
  return places;
}

std::string listed(const Fields& header, const Places& places) {
  constexpr std::size_t most_listed = 12;
  Fields titles;
  for (const std::size_t place : std::span(places).first(std::min(places.size(), most_listed)))
    titles.push_back(in_quotes(header[place]));
  return fmt::format("{}{}", fmt::join(titles, ", "), places.size() > most_listed ? " and more" : "");
}

std::string listed(const Fields& header) {
  return listed(header, places_where(header.size(), [&](auto place) { return !header[place].empty(); }));
}

bool is_header(const Fields& titles) {
  return std::ranges::count(titles, "") + 2 <= std::ssize(titles) && std::ranges::none_of(titles, is_moment);
}

/// A spreadsheet may keep the units in a row of their own, with nothing above the times.
void join_row_of_units(SeriesLayout& layout, std::span<const std::string> lines, const Fields& row) {
  const auto time = static_cast<std::size_t>(std::ranges::find_if(row, is_moment) - row.begin());
  if (layout.first_row < 2 || time >= layout.header.size() || !is_missing(layout.header[time])) return;
  Fields titles;
  split_fields(lines[layout.first_row - 2], layout.separator, titles);
  if (titles.size() != layout.header.size() || titles[time].empty() || !is_header(titles)) return;
  for (std::size_t place = 0; place < titles.size(); ++place)
    if (!is_missing(layout.header[place])) titles[place] += fmt::format(" ({})", layout.header[place]);
  layout.header = std::move(titles);
}

/// The header is the last line of titles before the first row that has a time and a figure.
Result<SeriesLayout> find_header(std::span<const std::string> lines, Fields& row) {
  for (std::size_t index = 0; index < std::min(lines.size(), lines_to_search); ++index) {
    if (lines[index].starts_with('#')) continue;
    // A comma comes last, since it may be a decimal mark.
    for (const char separator : {'\t', ';', '|', ','}) {
      split_fields(lines[index], separator, row);
      if (std::ranges::none_of(row, is_moment) || std::ranges::none_of(row, is_figure)) continue;
      SeriesLayout layout{.separator = separator, .first_row = index};
      for (; layout.first_row > 0; --layout.first_row) {
        split_fields(lines[layout.first_row - 1], separator, layout.header);
        if (!is_header(layout.header)) continue;
        join_row_of_units(layout, lines, row);
        return layout;
      }
      return refuse(fmt::format("there is no header above line {}", index + 1),
                    "add one, like \"time,price (EUR/MWh)\" or \"time,carbon (g/kWh)\"");
    }
  }
  return refuse(
      fmt::format("none of its first {} lines has a date and a number", lines_to_search),
      "give a CSV file with rows like 2027-01-05T08:00Z,42.5, and a spreadsheet's day numbers as dates");
}

/// A whole title, or else a part that only one has.
Result<std::size_t> named_column(const Fields& header, const std::string& name) {
  const std::string wanted = lower_case(name);
  Places found = places_where(header.size(), [&](auto at) { return lower_case(header[at]) == wanted; });
  if (found.empty())
    found = places_where(header.size(),
                         [&](auto at) { return lower_case(header[at]).find(wanted) != name.npos; });
  if (found.size() == 1) return found.front();
  if (found.empty()) return refuse("it has no column " + in_quotes(name), "it has " + listed(header));
  return refuse(fmt::format("{} fits {}", in_quotes(name), listed(header, found)),
                "give a title that only one has");
}

Result<std::size_t> find_time(const Fields& header, const Fields& row) {
  const auto rank = [&](std::size_t place) {
    const std::string& title = header[place];
    return std::tuple(is_moment(row[place]), row[place].find(':') != title.npos || names_zone(row[place]),
                      has_word(title, "utc gmt") || names_zone(row[place]), has_word(title, start_words));
  };
  const std::size_t best = std::ranges::max(places_where(header.size(), [](auto) { return true; }), {}, rank);
  if (is_moment(row[best])) return best;
  return refuse("its column of times has no title", "give it one");
}

Result<std::size_t> find_value(const SeriesLayout& layout, const Fields& row, RateKind kind) {
  const Fields& header = layout.header;
  const Places others = places_where(header.size(), [&](std::size_t place) {
    return place != layout.time && place != layout.clock && !header[place].empty() && !is_moment(row[place]);
  });
  Places found = others;
  std::erase_if(found, [&](std::size_t place) { return kind_of_title(header[place]) != kind; });
  // "Price area" holds names.
  if (found.size() > 1)
    std::erase_if(found,
                  [&](std::size_t place) { return !is_figure(row[place]) && !is_missing(row[place]); });
  if (found.size() == 1) return found.front();
  if (others.size() == 1 && !kind_of_title(header[others.front()])) return others.front();
  const std::string_view what = kind == RateKind::price ? "a price" : "a carbon intensity";
  return refuse(found.empty() ? fmt::format("no title names {}: it has {}", what, listed(header))
                              : fmt::format("each of {} could be {}", listed(header, found), what),
                "name the column after the file, like FILE,column=TITLE");
}

std::optional<std::size_t> find_clock(const SeriesLayout& layout, const Fields& row) {
  if (row[layout.time].find(':') != std::string::npos || names_zone(row[layout.time])) return std::nullopt;
  const Places clocks =
      places_where(row.size(), [&](std::size_t place) { return read_time_of_day(row[place]).has_value(); });
  if (clocks.empty()) return std::nullopt;
  return std::ranges::max(clocks, {}, [&](auto at) { return has_word(layout.header[at], start_words); });
}

/// Markets that count by the "hour ending" stamp their rows so too, whatever they call that column.
bool marks_ends(const SeriesLayout& layout) {
  const std::string& title = layout.header[layout.clock.value_or(layout.time)];
  if (has_word(title, start_words)) return false;
  return has_word(title, end_words) || std::ranges::any_of(layout.header, [](const std::string& other) {
           return has_word(other, "ending hourending");
         });
}

DateOrder find_date_order(std::span<const std::string> rows, const SeriesLayout& layout) {
  Fields row;
  for (const std::string& line : rows) {
    split_fields(line, layout.separator, row);
    const DateOrder order = layout.time < row.size() ? date_order_of(row[layout.time]) : DateOrder::unknown;
    if (order != DateOrder::unknown) return order;
  }
  return DateOrder::unknown;
}

}  // namespace

std::string SeriesLayout::time_in(std::span<const std::string> row) const {
  return clock && !row[time].empty() ? row[time] + ' ' + row[*clock] : row[time];
}

Reading<Time> read_moment(std::string_view text, DateOrder order) {
  // From 2001 to 2096, where no price or intensity lies.
  constexpr double first_second = 1e9;
  constexpr double last_second = 4e9;
  if (const auto number = read_number(text)) {
    const double seconds = *number > last_second ? *number / 1000 : *number;
    if (seconds >= first_second && seconds <= last_second) return Time(from_seconds(seconds));
    return tl::unexpected(Doubt{});
  }
  return read_date(text, order);
}

bool names_zone(std::string_view moment) {
  if (read_number(moment)) return true;
  const std::size_t clock = moment.find(':');
  return clock != moment.npos && lower_case(moment).find_first_of("+-zug", clock) != moment.npos;
}

Result<SeriesLayout> find_series_layout(std::span<const std::string> lines, const SeriesFile& file,
                                        RateKind kind) {
  Fields row;
  auto layout = find_header(lines, row);
  if (!layout) return layout;
  const Fields& header = layout->header;
  row.resize(header.size());

  const auto time = file.time.empty() ? find_time(header, row) : named_column(header, file.time);
  if (!time) return fail(time.error());
  layout->time = *time;
  layout->clock = find_clock(*layout, row);
  const auto value = file.column.empty() ? find_value(*layout, row, kind) : named_column(header, file.column);
  if (!value) return fail(value.error());
  layout->value = *value;

  layout->marks_ends = file.marks.empty() ? marks_ends(*layout) : file.marks == "end";
  layout->is_local = file.zone == "local";
  for (const std::size_t place : {*time, layout->clock.value_or(*time)}) {
    if (file.zone.empty() && has_word(header[place], local_words) && !names_zone(layout->time_in(row)))
      return refuse(
          fmt::format("the times in column {} are local, and name no offset", in_quotes(header[place])),
          "if that is this machine's zone, write FILE,zone=local; if not, give times in UTC");
  }
  layout->date_order = find_date_order(lines.subspan(layout->first_row), *layout);
  return layout;
}

}  // namespace wattle::platform
