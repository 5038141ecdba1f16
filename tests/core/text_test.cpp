#include "core/text.hpp"

#include <array>

#include "core/utf8.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("r\u00e9sum\u00e9 \u65e5\u672c \U0001f331") == "r\u00e9sum\u00e9 \u65e5\u672c \U0001f331");
  CHECK(printable("\x1b[2Jone\ntwo\r") == "\\x1b[2Jone\\ntwo\\x0d");
  CHECK(printable(std::string("a\0b", 3)) == "a\\x00b");
  CHECK(printable("\xc2\x9b") == "\\u009b");
  CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == "\\u202e");
  CHECK(printable("\xff\xc0\x80\xed\xa0\x80\xe2\x82") == "\\xff\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82");
}

TEST_CASE("UTF-8 is whole characters in their shortest form") {
  for (const char* good : {"", "plain", "r\u00e9sum\u00e9 \u65e5\u672c \U0010ffff"}) CHECK(is_utf8(good));
  CHECK(is_utf8(std::string("a\0b", 3)));
  for (const char* bad :
       {"caf\xe9", "\x80", "\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xe2\x82", "\xf4\x90\x80\x80"})
    CHECK_FALSE(is_utf8(bad));
}

TEST_CASE("long text is cut between characters") {
  CHECK(shortened("abcdef", 6) == "abcdef");
  CHECK(shortened("abcdefg", 6) == "abc...");
  CHECK(shortened("ab\u00e9defg", 6) == "ab...");
  CHECK(in_quotes(std::string(1000, 'x')).size() == 62);
}

TEST_CASE("a misspelling finds its word, and another word finds none") {
  constexpr std::array<std::string_view, 4> keys{"cores", "max_cores", "memory", "image"};
  CHECK(nearest("coers", keys) == "cores");
  CHECK(nearest("Max-Cores", keys) == "max_cores");
  CHECK(nearest("mem", keys) == "memory");
  CHECK(nearest("volume", keys).empty());
  CHECK(nearest("", keys).empty());
}

TEST_CASE("names") {
  for (const char* good : {"a", "7", "node-01.rack_B"}) CHECK(is_name(good));
  for (const char* bad : {"", "-a", ".a", "a b", "a/b", "\u00e9"}) CHECK_FALSE(is_name(bad));
  CHECK(is_name(std::string(63, 'a')));
  CHECK_FALSE(is_name(std::string(64, 'a')));
}

TEST_CASE("splitting keeps empty parts, and trimming may leave nothing") {
  CHECK(split(":a::", ':') == std::vector<std::string_view>{"", "a", "", ""});
  CHECK(trimmed(" \ta b\r\n") == "a b");
  CHECK(trimmed(" \n").empty());
}

}  // namespace wattle::test
