#pragma once

// Rows of a table, as programs and spreadsheets save them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattle::sim {

inline constexpr std::string_view field_separators = ",;\t|";

/// The fields without their quotes and outer blanks.
std::vector<std::string> split_fields(std::string_view line, char separator);

/// Whether it holds nothing but separators.
bool is_blank_row(std::string_view line);

/// A finite number. A comma is a decimal point, unless it could as well group thousands, as in "1,234".
std::optional<double> parse_number(std::string field);
/// "12" or "12.0", but not "12.000", whose point may group thousands.
std::optional<double> parse_whole_number(const std::string& field);

}  // namespace wattle::sim
