#include <rapidcheck.h>

#include "core/text.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

/// Often round, so that every unit is met.
std::int64_t any_up_to(std::int64_t most) {
  const auto step =
      *rc::gen::element<std::int64_t>(1, 1000, 1 << 10, 1 << 20, 1'000'000, 1 << 30, 60'000'000);
  return *rc::gen::inRange<std::int64_t>(0, most / step + 1) * step;
}

}  // namespace

TEST_CASE("exact text reads back to the same value") {
  CHECK(rc::check([] {
    const Duration span{any_up_to(longest_duration.count())};
    const Time time{Duration{any_up_to(latest_time.time_since_epoch().count())}};
    const Bytes size{any_up_to(most_memory.value)};
    const BitsPerSecond rate{any_up_to(most_bandwidth.value)};
    const Cores cores{any_up_to(most_cores.value)};
    return parse_duration(to_text(span)) == span && parse_time(to_text(time)) == time &&
           parse_bytes(to_text(size)) == size && parse_bit_rate(to_text(rate)) == rate &&
           parse_cores(to_text(cores)) == cores;
  }));
}

TEST_CASE("any bytes become text that needs no more escaping") {
  CHECK(rc::check([](const std::string& bytes) {
    const std::string shown = printable(bytes);
    const std::string cut = shortened(bytes, 20);
    return printable(shown) == shown && shown.find_first_of("\x1b\n\r") == std::string::npos &&
           cut.size() <= 20 && shortened(cut, 20) == cut;
  }));
}

}  // namespace wattle::test
