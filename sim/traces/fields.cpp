#include "sim/traces/fields.hpp"

#include <charconv>
#include <cmath>

#include "core/text.hpp"

namespace wattle::sim {

std::vector<std::string> split_fields(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char next : line) {
    if (next == '"')
      quoted = !quoted;
    else if (next == separator && !quoted)
      fields.emplace_back();
    else
      fields.back() += next;
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

bool is_blank_row(std::string_view line) {
  return line.find_first_not_of(",;\t| \"") == std::string_view::npos;
}

std::optional<double> parse_number(std::string field) {
  if (const std::size_t comma = field.find(','); comma != std::string::npos) {
    if (field.size() - comma == 4 && !field.starts_with("0,")) return std::nullopt;
    field[comma] = '.';
  }
  double number = 0;
  const char* end = field.data() + field.size();
  const auto read = std::from_chars(field.data(), end, number);
  if (read.ec != std::errc{} || read.ptr != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<double> parse_whole_number(const std::string& field) {
  const auto number = parse_number(field);
  const bool may_be_grouped = field.size() > 4 && field[field.size() - 4] == '.';
  return number && *number == std::floor(*number) && !may_be_grouped ? number : std::nullopt;
}

}  // namespace wattle::sim
