#pragma once

// Reads JSON as it streams by, into whatever the caller keeps. A scenario can be half a gigabyte of it.

#include <string>
#include <string_view>

#include "sim/inputs/reading.hpp"

namespace wattle::sim {

/// After the first fault every call does nothing, so callers check once, with `finish`.
class JsonReader {
 public:
  explicit JsonReader(Stream& stream) : stream_(stream) {}

  /// `read_value(key)` must read or skip one value.
  void object(const auto& read_value) {
    for (bool more = open('{', '}'); more; more = go_on('}')) {
      const std::string key = text();
      expect(':');
      key_ = key;
      if (good()) read_value(std::string_view(key));
    }
  }
  void array(const auto& read_value) {
    for (bool more = open('[', ']'); more; more = go_on(']')) read_value();
  }

  double number(double least, double most);
  std::uint64_t whole_number(std::uint64_t least, std::uint64_t most);
  std::string text();
  bool boolean();
  /// Takes the value only if it is null.
  bool null() { return take_word("null"); }
  void skip();

  void fault(std::string_view why, std::string_view cure = {});
  /// A fault unless the object that was just read had this key.
  void require(bool present, std::string_view holder, std::string_view key);
  [[nodiscard]] bool good() const { return state_.has_value(); }
  [[nodiscard]] std::uint64_t line() const { return line_; }
  /// The first fault, if any; text after the last value is one.
  Result<> finish();

 private:
  char next();
  void drop(std::size_t count);
  void expect(char wanted);
  void unexpected(std::string_view wanted);
  bool take_word(std::string_view word);
  bool open(char opening, char closing);
  bool go_on(char closing);
  void read_escape(std::string& text);

  Stream& stream_;
  std::string key_;
  std::uint64_t line_ = 1;
  std::uint64_t column_ = 1;
  int depth_ = 0;
  Result<> state_;
};

}  // namespace wattle::sim
