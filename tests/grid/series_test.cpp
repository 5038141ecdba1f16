#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "core/text.hpp"
#include "platform/grid/series_file.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;
using platform::RateKind;
using Values = std::vector<std::optional<double>>;

constexpr Time day = std::chrono::sys_days(std::chrono::year(2027) / 1 / 25);

Result<Rate> read(std::string_view content, const std::string& options = "",
                  RateKind kind = RateKind::price) {
  const TempDir folder;
  return platform::read_rate(folder.write("series", content).native() + options, kind);
}

/// For each hour from the start of `day`, without rounding errors.
Values hours_of(const Result<Rate>& rate, int count = 3) {
  Values values;
  for (int hour = 0; hour < count; ++hour) {
    const auto mean = must(rate).tariff()->mean(day + hour * 1h, day + (hour + 1) * 1h);
    values.push_back(mean ? std::optional(std::round(*mean * 1e6) / 1e6) : std::nullopt);
  }
  return values;
}

void check_refused(const Result<Rate>& rate, std::string_view part) {
  const std::string message = rate ? "it is accepted" : describe(rate.error());
  CHECK_MESSAGE(contains(message, part), message, " lacks ", std::string(part));
}

std::string two_hours(std::string_view title, std::string_view value) {
  return fmt::format("time,{0}\n2027-01-25 00:00,{1}\n2027-01-25 01:00,{1}\n", title, value);
}

TEST_CASE("a series reads the same however it was saved") {
  for (const std::string content : {
           "time,price (EUR/MWh)\n2027-01-25T00:00Z,120\n2027-01-25T01:00Z,-5.5\n",
           "\xEF\xBB\xBF\"TIME\",\"PRICE [EUR/MWH]\"\r\n\"2027-01-25 00:00\",120\r\n\"2027-01-25 "
           "01:00\",-5.5",
           "Prices of 2027;\n\nZeit;Preis €/MWh;\n25.01.2027 00:00;120;\n;;\n25.01.2027 "
           "01:00;-5,5;\nTotal;114,5\n",
           "# newest first\nct/kWh\tstart\n-0.55\t2027-01-25T02:00+01:00\n12\t2027-01-25T01:00+01:00\n",
           "Date|Hour Ending|Settlement Point Price $/MWh\n01/25/2027|01:00|120\n01/25/2027|02:00|-5.5\n",
           "valid_to,valid_from,tariff\n2027-01-25 01:00,2027-01-25 00:00,0.12\n2027-01-25 02:00,2027-01-25 "
           "01:00,-0.0055\n",
           "time,price,wind\n,EUR/MWh,MWh\n2027-01-25 00:00,120,7\n2027-01-25 01:00,-5.5,7\n",
           "timestamp,usd_per_mwh,wind_mwh\n1800835200,120,7\n1800838800,-5.5,7\n1800838800,-5.5,7\n",
           "utc,hour_ending,usd_per_mwh\n2027-01-25T01:00Z,19:00,120\n2027-01-25T02:00Z,20:00,-5.5\n",
       }) {
    CAPTURE(content);
    CHECK(hours_of(read(content)) == Values{0.12, -0.0055, {}});
  }
}

TEST_CASE("a series may be gzipped, and is refused past its limit") {
  const TempDir folder;
  const auto zipped = [&](const std::string& content) {
    REQUIRE(must(platform::run({.argv = {"gzip", "-f1", folder.write("a.csv", content)}})).code == 0);
    return platform::read_rate("a.csv.gz", RateKind::price, folder.path());
  };
  CHECK(hours_of(zipped(two_hours("price", "0.5"))) == Values{0.5, 0.5, {}});
  std::string large;
  while (std::ssize(large) <= platform::largest_series.value) large += std::string(999, 'x') + '\n';
  check_refused(zipped(large), "over 32MiB");
}

TEST_CASE("the header gives the unit and the currency") {
  const auto grams = [](std::string_view title, std::string_view value) {
    return *hours_of(read(two_hours(title, value), "", RateKind::carbon)).front();
  };
  CHECK(grams("co2_lbs_per_kwh", "1") == Approx(453.59237));
  CHECK(grams("CO2 (lbs/MWh)", "1000") == Approx(453.59237));
  CHECK(grams("Intensity gCO₂eq/kWh", "1.5") == 1.5);
  CHECK(grams("tCO2e/MWh", "0.3") == 300);
  CHECK(grams("Carbon Intensity", "250") == 250);
  CHECK(must(read(two_hours("Rate (p/kWh)", "25"))).series->currency == "GBP");
  CHECK(hours_of(read(two_hours("Zone C (USD/MWh)", "25"))).front() == 0.025);
  CHECK(hours_of(read(two_hours("price", "25"), ",unit=EUR/MWh")).front() == 0.025);
  check_refused(read(two_hours("price", "25")), "names no unit");
  check_refused(read(two_hours("carbon", "0.3"), "", RateKind::carbon), "names no unit");
  check_refused(read(two_hours("CO2 (tons/MWh)", "30"), "", RateKind::carbon), "is not understood");
  check_refused(read(two_hours("carbon", "250")), "no title names a price");
}

TEST_CASE("a missing row or figure is a gap, and a change of step is none") {
  const std::string content =
      "time,price\n2027-01-25 00:00,1\n2027-01-25 01:00,NA\n2027-01-25 02:00,0.2\n2027-01-25 04:00,0.4\n"
      "2027-01-25 05:00,0.5\n2027-01-25 06:00,0.6\n2027-01-25 07:00,0.7\n2027-01-25 07:30,0.9\n"
      "2027-01-25 08:00,0.1\n2027-01-25 08:30,0.3\n";
  CHECK(hours_of(read(content), 10) == Values{1, {}, 0.2, {}, 0.4, 0.5, 0.6, 0.8, 0.2, {}});
  CHECK(contains(must(read(content)).series->reading, "with gaps of 2h"));
  CHECK(hours_of(read(content, ",gaps=hold"), 4) == Values{1, {}, 0.2, 0.2});
  CHECK(hours_of(read(content, ",marks=end"), 5) == Values{{}, 0.2, {}, 0.4, 0.5});
}

TEST_CASE("what could be misread is refused, with its line and its cure") {
  const std::string zones =
      "time,north price,south price\n2027-01-25 00:00,0.1,0.2\n2027-01-25 01:00,0.1,0.2\n";
  check_refused(read(zones), "FILE,column=TITLE");
  CHECK(hours_of(read(zones, ",column=South")).front() == 0.2);
  check_refused(read(zones, ",column=east"), "it has \"time\", \"north price\"");
  check_refused(read(zones, ",colum=south"), "is no option");
  const std::string start = two_hours("price", "0.1");
  check_refused(read(start + "2027-01-25 02:00,free\x1b\n"), "line 4: \"free\\x1b\"");
  check_refused(read(start + "2027-13-25 02:00,0.1\n"), "is not a time");
  check_refused(read(start + "2027-01-25 02:00,0,1\n"), "line 4 has more fields");
  check_refused(read(start + "2027-01-25 01:00,0.2\n"), "lines 3 and 4");
  check_refused(read("time,price\n01/02/2027,0.1\n01/03/2027,0.1\n"), "the day first or the month first");
  check_refused(read("2027-01-25,0.1\n2027-01-26,0.1\n"), "no header");
  check_refused(read("time,price\n2027-01-25,0.1\n"), "fewer than two");
  check_refused(read(""), "has a date and a number");
  check_refused(platform::read_rate("absent.csv", RateKind::price), "there is no file absent.csv");
}

TEST_CASE("local times need saying so, and the hour that comes twice is read in order") {
  const std::string content =
      "local time,price\n2027-10-31 01:00,0.1\n2027-10-31 02:00,0.2\n2027-10-31 02:00,0.3\n2027-10-31 "
      "03:00,0.4\n";
  check_refused(read(content), "zone=local");
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  const auto rate = read(content, ",zone=local");
  unsetenv("TZ");
  tzset();
  const Time first = must(parse_time("2027-10-30T23:00:00Z"));
  CHECK(must(rate).tariff()->steps_between(first, first + 4h) ==
        std::vector<Tariff::Step>{
            {first, 0.1}, {first + 1h, 0.2}, {first + 2h, 0.3}, {first + 3h, 0.4}, {first + 4h, {}}});
}

TEST_CASE("a number is a flat rate, and times of day are a schedule") {
  CHECK(must(platform::read_rate("0.25", RateKind::price)).flat == 0.25);
  CHECK(must(platform::read_rate("0.38kg", RateKind::carbon)).flat == 380);
  const Rate daily = must(platform::read_rate("22:00=-0.1, 7:00=0.3", RateKind::price));
  CHECK(daily.tariff()->charge(Watts{1000}, day, day + 24h).amount == Approx(15 * 0.3 - 9 * 0.1));
  check_refused(platform::read_rate("07:00=0,30", RateKind::price), "with a point");
  check_refused(platform::read_rate("25:00=1", RateKind::price), "not a time of day");
  check_refused(platform::read_rate("07:00=1,7:00=2", RateKind::price), "twice");
  check_refused(platform::read_rate("07:00=0.3", RateKind::carbon), "grams or kilograms");
}

TEST_CASE("ERCOT's and Great Britain's published series") {
  const std::filesystem::path folder = source_dir() / "../shared/data/grid";
  if (!std::filesystem::exists(folder)) return skip_aloud("the published grid series are not in ../shared");
  const auto tariff = [&](std::string_view name, RateKind kind) {
    return must(platform::read_rate(name, kind, folder)).tariff();
  };
  const auto price = tariff("ercot_houston_2025_hourly.csv.gz", RateKind::price);
  const Time start = must(parse_time("2025-01-01T06:00:00Z"));
  CHECK(price->start() == start);
  CHECK(price->end() == start + 8760h);
  CHECK(price->uncovered(start, start + 8760h) == 0h);
  CHECK(*price->mean(start, start + 1h) * 1000 == Approx(22.87));
  const auto carbon = tariff("ercot_houston_2025_hourly.csv.gz", RateKind::carbon);
  CHECK(carbon->uncovered(start, start + 8760h) == 72h);
  CHECK(*carbon->mean(start, start + 1h) == Approx(331.15).epsilon(1e-4));
  const auto britain = tariff("gb_carbon_intensity_2020.csv.gz", RateKind::carbon);
  CHECK(britain->start() == must(parse_time("2019-12-20T00:00:00Z")));
  // Its step changes three times, and then one row is missing.
  CHECK(britain->uncovered(*britain->start(), must(parse_time("2021-01-09T23:15:00Z"))) == 0h);
  CHECK(britain->uncovered(*britain->start(), *britain->end()) == 15min);
}

}  // namespace
}  // namespace wattle::test
