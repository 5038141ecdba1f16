#include "core/text.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

struct Refused {
  std::string text;
  std::string cause;
};

template <class T>
void check_refusals(Result<T> (*parse)(std::string_view), std::initializer_list<Refused> rows) {
  for (const Refused& row : rows) {
    CAPTURE(row.text);
    const Result<T> result = parse(row.text);
    REQUIRE_FALSE(result);
    CHECK(contains(result.error().what, row.text));
    CHECK(contains(result.error().cause, row.cause));
    CHECK(contains(result.error().cure, "like"));
  }
}

}  // namespace

TEST_CASE("durations are read as people write them") {
  CHECK(must(parse_duration("90s")) == 90s);
  CHECK(must(parse_duration("1h30m")) == 90min);
  CHECK(must(parse_duration(" 1 H 30 Min ")) == 90min);
  CHECK(must(parse_duration("1H30M")) == 90min);
  CHECK(must(parse_duration("1.5h")) == 90min);
  CHECK(must(parse_duration("2 days")) == 48h);
  CHECK(must(parse_duration("250ms")) == 250ms);
  CHECK(must(parse_duration("0")) == 0s);
  check_refusals(parse_duration, {{"", ""},
                                  {"90", "no unit"},
                                  {"1h30", "no unit"},
                                  {"-5s", "negative"},
                                  {"4GiB", "not a unit"},
                                  {"1M", "months"},
                                  {"1,5h", "comma"},
                                  {"nan", ""},
                                  {"1e3s", "not a unit"},
                                  {"30m1h", ""},
                                  {"1 000s", "no unit"},
                                  {"36501d", "too large"},
                                  {"36500d1s", "too large"},
                                  {"99999999999999999999999s", "too large"}});
}

TEST_CASE("sizes take binary, decimal and docker's units") {
  CHECK(must(parse_bytes("4GiB")) == 4_GiB);
  CHECK(must(parse_bytes("4g")) == 4_GiB);
  CHECK(must(parse_bytes("4 gib")) == 4_GiB);
  CHECK(must(parse_bytes("0.5Gi")) == 512_MiB);
  CHECK(must(parse_bytes("500MB")) == Bytes{500'000'000});
  check_refusals(parse_bytes, {{"4096", "no unit"},
                               {"4Gbit", "not a unit"},
                               {"-1g", "negative"},
                               {"1g1m", ""},
                               {"1.2.3g", ""},
                               {"9223372036854775807TiB", "too large"}});
}

TEST_CASE("a bit rate is never guessed from bytes") {
  CHECK(must(parse_bit_rate("20Mbit/s")) == BitsPerSecond{20'000'000});
  CHECK(must(parse_bit_rate("2.5 gbps")) == BitsPerSecond{2'500'000'000});
  check_refusals(parse_bit_rate,
                 {{"20MB/s", "bytes"}, {"20MBps", "bytes"}, {"20M", "not a unit"}, {"20", "no unit"}});
}

TEST_CASE("cores and watts") {
  CHECK(must(parse_cores("2")) == 2_cores);
  CHECK(must(parse_cores(".07")) == Cores{70});
  CHECK(must(parse_cores("1.5 cores")) == 1.5_cores);
  check_refusals(parse_cores,
                 {{"500m", "not a unit"}, {"0.0005", "finer"}, {"inf", ""}, {"1 2", ""}, {"-1", "negative"}});
  CHECK(must(parse_watts("120W")) == Watts{120});
  CHECK(must(parse_watts("1.25 kw")) == Watts{1250});
  check_refusals(parse_watts, {{"120", "no unit"}, {"3kWh", "not a unit"}});
}

TEST_CASE("a time needs a zone and a real day") {
  const Time eight{1'799'136'000s};
  CHECK(must(parse_time("2027-01-05T08:00:00Z")) == eight);
  CHECK(must(parse_time("2027-01-05t09:30:00+01:30")) == eight);
  CHECK(must(parse_time("2027-01-04 23:00 -0900")) == eight);
  CHECK(must(parse_time("2027-01-05T08:00:00.123456789z")) == eight + 123'456us);
  CHECK(to_text(eight + 500ms) == "2027-01-05T08:00:00.5Z");
  check_refusals(parse_time, {{"2027-01-05T08:00:00", "no zone"},
                              {"2027-02-29T08:00:00Z", "no such day"},
                              {"2027-01-05T24:00:00Z", ""},
                              {"0001-01-01T00:00:00Z", "1970"},
                              {"2027-01-05", ""},
                              {"2027-01-05T08:00:00Zx", ""},
                              {"01/05/2027 08:00Z", ""}});
}

TEST_CASE("quantities are written in the largest unit that fits") {
  CHECK(to_text(Duration{90min}) == "1h30m");
  CHECK(to_text(Duration{-1500ms}) == "-1s500ms");
  CHECK(to_text(1536_MiB) == "1536MiB");
  CHECK(to_text(Bytes{500'000'000}) == "500MB");
  CHECK(to_text(BitsPerSecond{20'000'000}) == "20Mbit/s");
  CHECK(to_text(10_cores) == "10");
  CHECK(to_text(0.25_cores) == "0.25");
}

TEST_CASE("rounding carries into the next unit") {
  CHECK(rounded(Duration{450ms}) == "450ms");
  CHECK(rounded(Duration{999'900us}) == "1s");
  CHECK(rounded(Duration{59'600ms}) == "1m00s");
  CHECK(rounded(Duration{185min}) == "3h05m");
  CHECK(rounded(Duration{24h - 1s}) == "1d00h");
  CHECK(rounded(3891_MiB) == "3.8GiB");
  CHECK(rounded(1_GiB - Bytes{1}) == "1GiB");
  CHECK(rounded(Joules{312.2}) == "312 J");
  CHECK(rounded(Joules{999.7}) == "1.0 kJ");
  CHECK(rounded(Joules{4'716'000}) == "1.31 kWh");
}

}  // namespace wattle::test
