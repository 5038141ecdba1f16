#include "platform/config/env_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "core/utf8.hpp"
#include "platform/files.hpp"

namespace wattle::platform {
namespace {

bool is_variable(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
  });
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, text.find('\n') == text.npos ? '\r' : '\n');
  for (std::string_view& line : lines)
    while (line.ends_with('\r')) line.remove_suffix(1);
  return lines;
}

}  // namespace

Result<Labels> parse_env_file(std::string_view text, std::string_view name) {
  Labels env;
  std::size_t line_number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++line_number;
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
    const std::size_t equals = line.find('=');
    std::string_view variable = trimmed(line.substr(0, equals));
    // The same file is often read by a shell too.
    if (variable.starts_with("export ")) variable = trimmed(variable.substr(variable.find(' ')));
    if (!is_variable(variable) || line.find('\0') != line.npos ||
        (equals != line.npos && line[equals - 1] == ' ')) {
      return fail(fmt::format("{}:{}: this line is not NAME=VALUE", printable(name), line_number), "",
                  "write each variable on one line, with no blank before the =, and start a comment with #");
    }
    if (!is_utf8(line))
      return fail(fmt::format("{}:{}: this line is not UTF-8", printable(name), line_number), "",
                  "save the file as UTF-8");
    if (equals != line.npos) {
      env[std::string(variable)] = line.substr(equals + 1);
    } else if (const char* value = std::getenv(std::string(variable).c_str())) {
      env[std::string(variable)] = value;
    }
  }
  return env;
}

Result<Labels> read_env_file(const std::filesystem::path& path) {
  return read_text_file(path).and_then(
      [&](const std::string& text) { return parse_env_file(text, path.native()); });
}

}  // namespace wattle::platform
