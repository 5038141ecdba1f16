#pragma once

// Which format a text is in, by its first lines.

#include <functional>
#include <optional>

#include "sim/inputs/log.hpp"
#include "sim/inputs/reading.hpp"

namespace wattle::sim {

struct LogFormat {
  std::string_view name;
  bool one_of_many = false;  ///< A folder or an archive of such files is one log.
  std::function<Result<>(Log&)> read;
};

/// It leaves `text` as it is, for `read`. An error says what the text is instead, and what was expected.
Result<LogFormat> recognise_log(Stream& text, const std::string& file);
/// Nothing unless it is a table of machines.
std::optional<LogFormat> recognise_machines(Stream& text, const std::string& file);
bool is_scenario(Stream& text);

}  // namespace wattle::sim
