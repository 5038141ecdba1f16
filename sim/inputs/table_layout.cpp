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

/// What counts as a unit even without brackets, as in "memory_mb". A format need not read them all.
constexpr std::string_view unit_names =
    " ns us ms millis milliseconds s sec secs second seconds m min mins minute minutes h hr hrs hour hours"
    " d day days week weeks months years"
    " b bytes k kb mb g gb tb kib mib gib tib"
    " utc % pct percent millicores mhz ghz ";

std::string simplified(std::string_view name) {
  std::string simple = lower_case(name);
  std::erase_if(simple, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '%'; });
  return simple;
}

/// A column's title in a header.
class Title {
 public:
  explicit Title(std::string_view text) : whole_(simplified(text)) {
    const std::size_t open = text.find_first_of("([");
    if (open == text.npos) return;
    before_brackets_ = simplified(text.substr(0, open));
    const std::string_view inside = text.substr(open + 1, text.find_first_of(")]", open) - open - 1);
    const std::string_view unit = stripped(inside);
    // Without its other letters, "µs" would pass for seconds.
    const bool is_ascii = std::all_of(unit.begin(), unit.end(), [](unsigned char c) { return c < 0x80; });
    in_brackets_ = is_ascii ? simplified(unit) : lower_case(unit);
    if (!is_ascii) whole_.clear();
  }

  /// The unit that follows `spelling`, which may be an empty one.
  [[nodiscard]] std::optional<std::string> unit_after(std::string_view spelling) const {
    if (whole_.starts_with(spelling)) {
      std::string rest = whole_.substr(spelling.size());
      if (rest.size() > 2 && rest.starts_with("in")) rest.erase(0, 2);
      if (rest.empty() || unit_names.find(' ' + rest + ' ') != unit_names.npos) return rest;
    }
    return before_brackets_ == spelling ? std::optional(in_brackets_) : std::nullopt;
  }

 private:
  std::string whole_;
  std::string before_brackets_;
  std::string in_brackets_;
};

Layout layout_of_names(const std::vector<std::string>& names, char separator, const TableFormat& format) {
  Layout layout{.separator = separator, .width = names.size()};
  const std::vector<Title> titles(names.begin(), names.end());
  for (const std::string_view spellings : format.columns) {
    std::size_t& place = layout.places.emplace_back(Layout::absent);
    std::string& unit = layout.units.emplace_back();
    for (const std::string_view spelling : split(spellings, ' ')) {
      for (std::size_t at = 0; at < titles.size(); ++at) {
        const auto named = titles[at].unit_after(spelling);
        // A title that is a name as a whole has no unit: "CPU (cores)".
        if (!named || (place != Layout::absent && (place != at || !named->empty()))) continue;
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

bool names_column(std::string_view title, std::string_view spellings) {
  const std::vector<std::string_view> names = split(spellings, ' ');
  return std::any_of(names.begin(), names.end(),
                     [parts = Title(title)](auto name) { return parts.unit_after(name).has_value(); });
}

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
