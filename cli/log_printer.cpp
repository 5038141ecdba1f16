#include "cli/log_printer.hpp"

#include <utility>

#include "core/text.hpp"

namespace wattle::cli {
namespace {

constexpr std::size_t longest_held_line = 65536;

std::size_t index_of(platform::LogStream stream) { return stream == platform::LogStream::err ? 1 : 0; }

// The length of the colour sequence that the text starts with, or 0.
std::size_t colour_length(std::string_view text) {
  if (!text.starts_with("\x1b[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

// Layout passes, colours are dropped, and all else that could steer a terminal is spelled out.
std::string tamed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t plain = std::min(text.find_first_of("\n\r\t\x1b"), text.size());
    result += printable(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    const std::size_t colour = colour_length(text);
    if (colour == 0) result += text.front() == '\x1b' ? printable("\x1b") : std::string(1, text.front());
    text.remove_prefix(std::max<std::size_t>(colour, 1));
  }
  return result;
}

}  // namespace

void LogPrinter::print(const platform::LogFrame& frame) {
  if (style_.prefix.empty() && !style_.tame.at(index_of(frame.stream)))
    return sink_(frame.stream, frame.bytes);
  // Whole lines only: a frame may end in the middle of a character, and another task's may come next.
  std::string& held = unfinished_.at(index_of(frame.stream));
  const char* const line_ends = style_.prefix.empty() ? "\n\r" : "\n";
  held += frame.bytes;
  std::size_t start = 0;
  for (std::size_t end = 0; (end = held.find_first_of(line_ends, start)) != std::string::npos;
       start = end + 1) {
    emit(frame.stream, std::string_view(held).substr(start, end + 1 - start));
  }
  held.erase(0, start);
  if (held.size() > longest_held_line) finish();
}

void LogPrinter::finish() {
  for (const auto stream : {platform::LogStream::out, platform::LogStream::err}) {
    const std::string line = std::exchange(unfinished_.at(index_of(stream)), {});
    if (!line.empty()) emit(stream, style_.prefix.empty() ? line : line + '\n');
  }
}

void LogPrinter::emit(platform::LogStream stream, std::string_view text) {
  sink_(stream, style_.prefix + (style_.tame.at(index_of(stream)) ? tamed(text) : std::string(text)));
}

}  // namespace wattle::cli
