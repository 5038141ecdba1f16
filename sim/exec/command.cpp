#include "sim/exec/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/text.hpp"

namespace wattle::sim::exec {
namespace {

std::string cannot_run(std::string_view program) {
  return "cannot run the policy program " + printable(program);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

bool is_runnable(const std::string& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; }

bool is_in_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "/bin:/usr/bin", ':'))
    if (is_runnable(fmt::format("{}/{}", folder.empty() ? "." : folder, name))) return true;
  return false;
}

Result<> find(const std::string& program) {
  const bool is_path = program.find('/') != std::string::npos;
  if (is_path ? is_runnable(program) : is_in_path(program)) return {};
  const std::string shown = printable(program);
  if (!is_file(program))
    return fail(cannot_run(program), is_path ? "there is no such file" : "it is not in PATH",
                "check its path");
  if (is_runnable(program))
    return fail(cannot_run(program), "it is not in PATH", fmt::format("write exec:./{}", shown));
  return fail(cannot_run(program), "it is not executable",
              fmt::format("use chmod +x, or name its interpreter, as in \"exec:python3 {}\"", shown));
}

Result<std::vector<std::string>> words_of(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char letter : text) {
    if (quote == 0 && (letter == ' ' || letter == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote != 0 && letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) return fail("cannot read the command " + in_quotes(text), "a quote is not closed");
  return words;
}

}  // namespace

Result<std::vector<std::string>> command_of(std::string_view policy) {
  const std::string text(trimmed(policy.substr(prefix.size())));
  if (text.empty()) return fail("\"exec:\" names no program", {}, "write, for example, exec:./policy.py");
  // A path with spaces in it needs no second pair of quotes.
  auto words = is_file(text) ? std::vector{text} : words_of(text);
  if (!words) return words;
  if (const auto found = find(words->front()); !found) return fail(found.error());
  return words;
}

Error cannot_start(std::string_view program, int code) {
  if (code == ENOENT) {
    return {cannot_run(program), "the interpreter that its first line names is missing",
            "check that line, and that the file does not have Windows line ends"};
  }
  if (code == ENOEXEC) {
    return {cannot_run(program), "it is neither a binary nor a script that starts with #!",
            "begin it with a line such as #!/usr/bin/env python3"};
  }
  return {cannot_run(program), errno_text(code)};
}

}  // namespace wattle::sim::exec
