#pragma once

// Runs other programs than `wattle`, and reads the files that a study leaves.

#include <map>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "tests/support/wattle_command.hpp"

namespace wattle::test {

inline platform::Exit run(Words words) {
  return must(platform::run({.argv = std::move(words), .deadline = 5min, .most_output = 16_MiB}));
}

inline std::string text_of(const std::filesystem::path& file) {
  return must(platform::read_file(file, 16_MiB));
}

/// By column name.
inline std::vector<std::map<std::string, std::string>> rows_of(const std::string& csv) {
  const auto lines = split(trimmed(csv), '\n');
  const auto names = split(lines.front(), ',');
  std::vector<std::map<std::string, std::string>> rows(lines.size() - 1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::size_t column = 0;
    bool quoted = false;
    for (const char next : lines[row + 1]) {
      quoted ^= next == '"';
      if (next == ',' && !quoted) {
        ++column;
      } else if (next != '"') {
        rows[row][std::string(names.at(column))] += next;
      }
    }
  }
  return rows;
}

}  // namespace wattle::test
