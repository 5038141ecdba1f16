// The part of table.hpp that works out how a file is laid out.

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sim/inputs/table.hpp"

namespace wattle::sim {
namespace {

constexpr std::string_view separators = ",;\t| ";
constexpr std::size_t head_size = 65'536;
/// The header or the first row must be among so many lines that are not comments.
constexpr std::size_t lines_to_search = 100;

constexpr auto unit_names = std::to_array<std::string_view>(
    {"",   "us", "ms",  "s",     "sec", "secs", "seconds", "min",   "mins",   "minutes",
     "h",  "hr", "hrs", "hours", "d",   "days", "b",       "bytes", "kb",     "mb",
     "gb", "tb", "kib", "mib",   "gib", "tib",  "utc",     "%",     "percent"});

std::string simplified(std::string_view name) {
  std::string simple = lower_case(name);
  std::erase_if(simple, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '%'; });
  return simple;
}

/// The unit that follows `spelling` in the name, which may be an empty one.
std::optional<std::string_view> unit_after(std::string_view spelling, std::string_view name) {
  if (!name.starts_with(spelling)) return std::nullopt;
  name.remove_prefix(spelling.size());
  if (name.size() > 2 && name.starts_with("in")) name.remove_prefix(2);
  const auto* unit = std::find(unit_names.begin(), unit_names.end(), name);
  return unit == unit_names.end() ? std::nullopt : std::optional(*unit);
}

Layout layout_of_names(const std::vector<std::string>& names, char separator, const TableFormat& format) {
  Layout layout{.separator = separator, .width = names.size()};
  std::vector<std::string> simple(names.size());
  std::transform(names.begin(), names.end(), simple.begin(), simplified);
  for (const std::string_view spellings : format.columns) {
    std::size_t& place = layout.places.emplace_back(Layout::absent);
    std::string& unit = layout.units.emplace_back();
    for (const std::string_view spelling : split(spellings, ' ')) {
      for (std::size_t at = 0; at < simple.size() && place == Layout::absent; ++at) {
        const auto named = unit_after(spelling, simple[at]);
        if (!named) continue;
        place = at;
        unit = *named;
      }
    }
  }
  return layout;
}

bool is_remark(std::string_view line) {
  return line.find_first_not_of(" \t") == line.npos || line[0] == '#' || line.starts_with("; ");
}

/// The first of the searched lines, counted from 0, that `wanted` accepts.
std::optional<std::size_t> find_line(std::span<const std::string> head, char separator,
                                     const std::function<bool(std::vector<std::string>&)>& wanted) {
  std::vector<std::string> fields;
  for (std::size_t index = 0, searched = 0; index < head.size() && searched < lines_to_search; ++index) {
    searched += is_remark(head[index]) ? 0 : 1;
    split_fields(head[index], separator, fields);
    if (wanted(fields)) return index;
  }
  return std::nullopt;
}

std::optional<Layout> layout_by_header(std::span<const std::string> head, char separator,
                                       const TableFormat& format) {
  Layout layout;
  const auto line = find_line(head, separator, [&](std::vector<std::string>& names) {
    layout = layout_of_names(names, separator, format);
    layout.header = names;
    return format.is_header(Row(layout));
  });
  if (!line) return std::nullopt;
  layout.first_row = *line + 2;
  return layout;
}

std::optional<Layout> layout_by_order(std::span<const std::string> head, char separator,
                                      std::string_view order, const TableFormat& format) {
  std::vector<std::string> names;
  split_fields(order, ' ', names);
  Layout layout = layout_of_names(names, separator, format);
  Row row(layout);
  const auto line = find_line(head, separator, [&](std::vector<std::string>& fields) {
    row.fields.swap(fields);
    return format.is_row(row);
  });
  if (!line) return std::nullopt;
  layout.first_row = *line + 1;
  return layout;
}

DateOrder find_date_order(std::span<const std::string> head, const Layout& layout) {
  std::vector<std::string> fields;
  for (const std::string& line : head.subspan(layout.first_row - 1)) {
    split_fields(line, layout.separator, fields);
    for (const std::size_t place : layout.places) {
      const DateOrder order = place < fields.size() ? date_order_of(fields[place]) : DateOrder::unknown;
      if (order != DateOrder::unknown) return order;
    }
  }
  return DateOrder::unknown;
}

std::optional<Layout> find_columns(std::span<const std::string> head, const TableFormat& format) {
  for (const char separator : separators) {
    // With blanks between them, the words of any sentence could pass for a header.
    if (format.is_header == nullptr || separator == ' ') break;
    if (auto layout = layout_by_header(head, separator, format)) return layout;
  }
  for (const std::string_view order : format.orders)
    for (const char separator : separators)
      if (auto layout = layout_by_order(head, separator, order, format)) return layout;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> head_of(Stream& text) {
  std::string_view rest = text.peek(head_size).substr(0, head_size);
  const bool is_whole = rest.size() < head_size;
  std::vector<std::string> head;
  while (!rest.empty()) {
    const std::size_t end = rest.find_first_of("\r\n");
    if (end != rest.npos || is_whole) head.emplace_back(rest.substr(0, end));
    if (end == rest.npos) break;
    rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return head;
}

std::optional<Layout> find_layout(std::span<const std::string> head, const TableFormat& format) {
  auto layout = find_columns(head, format);
  if (layout) layout->date_order = find_date_order(head, *layout);
  return layout;
}

}  // namespace wattle::sim
