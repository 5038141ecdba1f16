#include <numeric>

#include "core/text.hpp"
#include "report/axis.hpp"
#include "report/energy_formats.hpp"
#include "report/energy_tables.hpp"
#include "tests/energy_report/example.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace report;
using doctest::Approx;

void check_lines(const Ledger& ledger, const std::vector<double>& expected_kwh) {
  REQUIRE(ledger.lines.size() == expected_kwh.size());
  for (std::size_t index = 0; index < expected_kwh.size(); ++index)
    CHECK(in_kwh(ledger.lines[index].energy()) == Approx(expected_kwh[index]));
  CHECK(in_kwh(ledger.total.energy()) ==
        Approx(std::accumulate(expected_kwh.begin(), expected_kwh.end(), 0.0)));
}

const HostAccount& host_named(const EnergyReport& report, std::string_view name) {
  const auto found =
      std::ranges::find(report.hosts, name, [](const HostAccount& host) { return host.history.name; });
  REQUIRE(found != report.hosts.end());
  return *found;
}

std::string squeezed(std::string text) {
  const auto doubled = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
  text.erase(doubled.begin(), doubled.end());
  return text;
}

TEST_CASE("rows, system and idle add up to a total for each scope, with logins taken out of system") {
  const EnergyReport report = make_report(by_user(), example());
  REQUIRE(report.ledgers.size() == 2);
  const Ledger& whole = report.ledgers[0];
  check_lines(whole, {2, 0.9, 0.1, 0.2, 0.1, 1.7});
  check_lines(report.ledgers[1], {0.25, 0.05, 0.2});
  CHECK(in_kwh(whole.total.parts.system) == Approx(0.3));
  CHECK(*whole.lines.front().measured_share() == Approx(0.8));
  CHECK(*whole.lines.back().measured_share() == Approx(1.6 / 1.7));
  CHECK(*whole.total.time.share(&Coverage::measured) == Approx(12.0 / 14));
  CHECK(whole.total.time.modelled == 1h);
  CHECK(whole.total.time.unknown == 1h);
  CHECK(*report.request.rates.cost_of(whole.total.energy(), {}) == Approx(1.5));
  CHECK(*report.request.rates.grams_of(whole.total.energy(), {}) == Approx(3000));
}

TEST_CASE("overhead is shared in proportion to energy, and stays apart where nothing ran") {
  ReportRequest request = by_user();
  request.share_overhead = true;
  // 1.8 kWh over 3.2.
  check_lines(make_report(request, example()).ledgers.at(0), {3.125, 1.40625, 0.15625, 0.3125});
  const HistoryAnswer unused{.hosts = {{.energy = {{.system = kwh(1), .idle = kwh(2), .metered = 1h}}}}};
  check_lines(make_report(request, unused).ledgers.at(0), {1, 2});
}

TEST_CASE("a host's row holds all of its energy") {
  const Ledger whole = make_report({.query = {.by = Grouping::host}}, example()).ledgers.at(0);
  check_lines(whole, {3.5, 1.5});
  CHECK(*whole.lines[0].time.share(&Coverage::measured) == Approx(0.8));
  CHECK(*whole.lines[1].time.share(&Coverage::measured) == 1);
}

TEST_CASE("a saving credits only time off that wattle caused, less standby and boots") {
  const EnergyReport report = make_report(by_user(), example());
  // 5 h at 200 W, less 5 h at 8 W, less two boots of 3 min at 300 W.
  CHECK(in_kwh(host_named(report, "sleepy").saved->net()) == Approx(1 - 0.04 - 0.03));
  const HostAccount& busy = host_named(report, "busy");
  CHECK(in_kwh(busy.could_save->net()) == Approx(0.2 - 0.016 - 0.015));
  CHECK_FALSE(busy.baseline->modelled);
  CHECK(busy.culprit->name == "redis");
  CHECK(in_kwh(*busy.freed_without(*busy.culprit)) == Approx(0.092));
  REQUIRE(report.savings.size() == 2);
  CHECK(in_kwh(report.savings[0].could_save.net()) == Approx(0.169));
  CHECK(in_kwh(report.savings[1].could_save.net()) == Approx(0.1 - 0.0015));
}

TEST_CASE("boots that cost more than they saved are admitted, and not advised") {
  HistoryAnswer answer = example();
  answer.hosts[0].lulls = answer.hosts[1].boots = 100;
  const EnergyReport report = make_report(by_user(), answer);
  CHECK(in_kwh(report.savings.at(0).saved.net()) == Approx(-0.54));
  CHECK(report.savings[0].could_save.net() == Joules{});
  CHECK(contains(as_text(report, 0), "extra 540 Wh"));
}

TEST_CASE("a host that was never on is valued by its earlier idle power, or not at all") {
  const HistoryAnswer answer{.hosts = {{.name = "cold", .known = 10h, .off = 10h, .off_by_wattle = 10h}}};
  const EnergyReport blind = make_report({}, answer);
  CHECK(blind.ledgers.empty());
  CHECK_FALSE(blind.hosts.at(0).saved);
  CHECK(contains(squeezed(as_text(blind, 0)), "cold - - 0 h 10 h - 0 h -"));

  const std::vector<HostHistory> earlier{{.name = "cold", .energy = {{.idle = kwh(0.108), .metered = 1h}}}};
  const EnergyReport informed = make_report({}, answer, earlier);
  CHECK(in_kwh(informed.hosts.at(0).saved->net()) == Approx(1));
  CHECK(contains(as_text(informed, 0), "~1.00 kWh"));
}

TEST_CASE("the table prints the figures, and no money without a price") {
  const std::string text = squeezed(as_text(make_report(by_user(), example()), 15));
  for (const std::string_view line :
       {"ann 2.000 kWh 40% $0.60 1.200 kg 2.0 h 80%", "system: login bob 0.200 kWh",
        "total 5.000 kWh 100% $1.50 3.000 kg", "total 500.0 Wh", "must not be", "ignore_containers",
        "86% measured, 7.1% modelled", "sleepy (off)", "year not stated"}) {
    CHECK_MESSAGE(contains(text, line), line, " is not in ", text);
  }
  const std::string bare = as_text(make_report({}, example()), 15);
  CHECK_FALSE(contains(bare, "COST"));
  CHECK(contains(bare, "--price"));
}

TEST_CASE("by label, a row names the label and the total does not") {
  const std::string text =
      squeezed(as_text(make_report({.query = {.by = Grouping::label, .label = "team"}}, example()), 15));
  CHECK(contains(text, "\nteam=ann 2.000 kWh"));
  CHECK(contains(text, "\ntotal 5.000 kWh"));
}

TEST_CASE("printed figures add up, even when rows are folded") {
  CHECK(rounded_together({33.4, 33.3, 33.3}, 1) == std::vector<double>{34, 33, 33});
  CHECK(rounded_together({0.6, 0.7, 0.8, -0.1}, 1) == std::vector<double>{0, 1, 1, 0});
  Ledger ledger{.lines = std::vector<Line>(5, Line{.parts{.containers = kwh(1)}})};
  ledger.lines.push_back({.kind = Line::Kind::idle, .parts{.idle = kwh(7)}});
  ledger.total.parts = {.containers = kwh(5), .idle = kwh(7)};
  ledger.lines = shortlist(ledger, 2, {});
  check_lines(ledger, {1, 1, 3, 7});
  CHECK(ledger.lines[2].key == "(3 others)");
}

TEST_CASE("a CSV row holds all that an audit asks for, and what is missing is empty") {
  const std::string csv = as_csv(make_report(by_user(), example()));
  const auto lines = split(trimmed(csv), '\n');
  REQUIRE(lines.size() == 10);
  CHECK(lines[0].starts_with("from,to,host,by,kind,name,scope,source,kwh,cost,co2e_grams,"));
  CHECK(lines[1] ==
        "2026-11-01T00:00:00Z,2026-11-01T10:00:00Z,,user,keyed,ann,host,model+ipmi+redfish,2,0.6,1200,2,0,0,"
        "7200,0.8,"
        "0.857142857143,0.0714285714286,0.0714285714286,5,1.5,3000,1.5,0.2,$,400,\"the grid, north\",,");
  CHECK(contains(savings_as_csv(make_report({}, example())),
                 "sleepy,off,always-on,host,false,200,8,180,4,6,5,2,0.93,"));
  CHECK(split(trimmed(as_csv(make_report({}, {}))), '\n').size() == 1);
}

TEST_CASE("users' text stays text") {
  const std::string hostile = "=1+<b x='\x1b[2J\n";
  HistoryAnswer answer = example();
  answer.rows[0].key = answer.hosts[0].name = answer.hosts[0].state = answer.hosts[0].kept_on[2].name =
      hostile;
  ReportRequest request = by_user();
  request.query = {.by = Grouping::label, .label = hostile};
  request.rates.currency = request.rates.carbon_origin = request.origin = hostile;
  const EnergyReport report = make_report(request, answer);
  const std::string page = as_page(report, 1, "test");
  CHECK(contains(page, "=1+&lt;b x=&#39;"));
  CHECK_FALSE(contains(page, "<b x"));
  for (const std::string& csv : {as_csv(report), savings_as_csv(report)}) {
    CHECK(contains(csv, ",'=1+"));
    CHECK_FALSE(contains(csv, ",="));
  }
  for (const std::string& text : {page, as_csv(report), as_text(report, 0)})
    CHECK_FALSE(contains(text, "\x1b"));
  CHECK(csv_cell(" @SUM(\"a\")") == "\"' @SUM(\"\"a\"\")\"");
}

TEST_CASE("the page draws rates, shows a gap as a gap, and claims nothing of an empty history") {
  const std::string page = as_page(make_report(by_user(), example()), 15, "test");
  CHECK(contains(page, "Mean power by part, up to 375"));
  CHECK(contains(page, "60 minutes from 2026-11-01 04:00: no reading"));
  const std::string empty = as_page(make_report(by_user(), {}), 15, "test");
  CHECK(contains(empty, "No energy is on record"));
  CHECK_FALSE(contains(empty, "Wh"));
}

TEST_CASE("a calendar axis has ticks at round times") {
  const auto labels = [](Duration from, Duration to) {
    std::string text;
    for (const Tick& tick : calendar_axis(example_start + from, example_start + to).ticks)
      text += tick.label + '|';
    return text;
  };
  CHECK(labels(-3min, 7min) == "23:58|1 Nov|00:02|00:04|00:06|");
  CHECK(labels(1h, 365 * 24h) == "Jan 2027|Mar|May|Jul|Sep|Nov|");
}

}  // namespace
}  // namespace wattle::test
