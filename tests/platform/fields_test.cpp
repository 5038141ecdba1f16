#include "platform/reading/fields.hpp"

#include "core/text.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

TEST_CASE("a date's offset is one that a place can have") {
  const auto in_utc = [](std::string_view text) -> std::string {
    const auto time = platform::read_date(text, platform::DateOrder::unknown);
    return time ? to_text(*time) : "unreadable";
  };
  CHECK(in_utc("2027-01-05 15:00+14:00") == "2027-01-05T01:00:00Z");
  CHECK(in_utc("2027-01-05 15:00-0330") == "2027-01-05T18:30:00Z");
  CHECK(in_utc("2027-01-05 15:00-16:00") == "unreadable");
  CHECK(in_utc("2027-01-05 15:00+01:60") == "unreadable");
}

}  // namespace wattle::test
