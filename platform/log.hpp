#pragma once

// One line for each event, from any thread: on standard error, or as an entry with fields if that leads to
// the journal. Control characters are escaped.

#include <fmt/core.h>

#include <initializer_list>
#include <string_view>

namespace wattle::platform::log {

enum class Level { debug, info, warning, error };

/// For `journalctl WATTLE_NAME=value`. An empty one is left out.
struct Field {
  std::string_view name;
  std::string_view value;
};

/// Lines below this level are left out. It starts at `info`.
void set_level(Level least);
void write(Level level, std::string_view line, std::initializer_list<Field> fields = {});

template <class... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}
template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace wattle::platform::log
