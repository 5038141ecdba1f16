#include "sim/inputs/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::sim {
namespace {

constexpr std::size_t longest_number = 64;
constexpr std::size_t longest_text = 65'536;
constexpr int deepest = 64;

}  // namespace

void JsonReader::fault(std::string_view why, std::string_view cure) {
  if (good()) state_ = refuse(fmt::format("line {}, column {}: {}", line_, column_, why), std::string(cure));
}

void JsonReader::require(bool present, std::string_view holder, std::string_view key) {
  if (!present) fault(fmt::format("{} has no \"{}\"", holder, key), "docs/inputs.md lists the keys");
}

void JsonReader::unexpected(std::string_view wanted) {
  const std::string_view found = stream_.peek(12).substr(0, 12);
  if (found.empty()) return fault("its JSON is cut short", "copy it again");
  fault(fmt::format("JSON has {} here, not {}", wanted, in_quotes(found)));
}

void JsonReader::drop(std::size_t count) {
  stream_.drop(count);
  column_ += count;
}

/// The next character that is no blank, which stays in the stream. Zero at the end.
char JsonReader::next() {
  while (good()) {
    const std::string_view rest = stream_.peek();
    if (rest.empty()) break;
    const char first = rest[0];
    if (first != ' ' && first != '\n' && first != '\r' && first != '\t') return first;
    drop(1);
    if (first == '\n') {
      ++line_;
      column_ = 1;
    }
  }
  return '\0';
}

void JsonReader::expect(char wanted) {
  if (next() == wanted) return drop(1);
  unexpected(fmt::format("'{}'", wanted));
}

bool JsonReader::take_word(std::string_view word) {
  if (next() != word[0] || !stream_.peek(word.size()).starts_with(word)) return false;
  drop(word.size());
  return true;
}

bool JsonReader::open(char opening, char closing) {
  expect(opening);
  if (++depth_ > deepest) fault("its JSON is nested too deeply");
  return next() == closing ? go_on(closing) : good();
}

bool JsonReader::go_on(char closing) {
  const bool more = next() == ',';
  expect(more ? ',' : closing);
  if (!more) --depth_;
  return more;
}

double JsonReader::number(double least, double most) {
  next();
  const std::string_view rest = stream_.peek(longest_number);
  double value = 0;
  const auto read = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  if (read.ec != std::errc{} || !std::isfinite(value))
    unexpected("a number");
  else if (value < least || value > most)
    fault(fmt::format("{} holds {}, which is outside {} to {}", in_quotes(key_), value, least, most));
  if (!good()) return least;
  drop(read.ptr - rest.data());
  return value;
}

std::uint64_t JsonReader::whole_number(std::uint64_t least, std::uint64_t most) {
  const double value = number(static_cast<double>(least), static_cast<double>(most));
  if (value != std::floor(value))
    fault(fmt::format("{} holds {}, which is not a whole number", in_quotes(key_), value));
  return static_cast<std::uint64_t>(value);
}

void JsonReader::read_escape(std::string& text) {
  std::string units = "\xfe\xff";
  for (std::string_view rest; (rest = stream_.peek(6)).starts_with("\\u") && units.size() < longest_text;
       drop(6)) {
    std::uint16_t unit = 0;
    if (rest.size() < 6 || std::from_chars(&rest[2], rest.data() + 6, unit, 16).ptr != rest.data() + 6)
      return unexpected("an escape");
    units += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  if (units.size() > 2) {
    text += platform::decode_text(units).value_or("\ufffd");
    return;
  }
  const std::string_view rest = stream_.peek(2);
  const std::size_t which = rest.size() < 2 ? rest.npos : std::string_view("\"\\/bfnrt").find(rest[1]);
  if (which == rest.npos) return unexpected("an escape");
  text += "\"\\/\b\f\n\r\t"[which];
  drop(2);
}

std::string JsonReader::text() {
  std::string text;
  expect('"');
  while (good()) {
    const std::string_view rest = stream_.peek();
    const auto* stop = std::find_if(rest.begin(), rest.end(), [](char c) { return c == '"' || c == '\\'; });
    text.append(rest.begin(), stop);
    drop(stop - rest.begin());
    if (text.size() > longest_text) fault(fmt::format("a text is longer than {} bytes", longest_text));
    if (rest.empty() || (stop != rest.end() && *stop == '"')) break;
    if (stop != rest.end()) read_escape(text);
  }
  expect('"');
  return text;
}

bool JsonReader::boolean() {
  if (take_word("true")) return true;
  if (!take_word("false")) unexpected("true or false");
  return false;
}

void JsonReader::skip() {
  switch (next()) {
    case '{': return object([&](std::string_view) { skip(); });
    case '[': return array([&] { skip(); });
    case '"': text(); return;
    case 't':
    case 'f': boolean(); return;
    default:
      if (!null()) number(std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
  }
}

Result<> JsonReader::finish() {
  next();
  if (!stream_.peek().empty()) unexpected("its end");
  return state_;
}

}  // namespace wattle::sim
