// Series through `simulate`, `compare`, `check` and `report`. The coordinator's are in tests/service.

#include <fmt/core.h>

#include "history/json.hpp"
#include "tests/history/rig.hpp"
#include "tests/support/wattle_command.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;

/// One task of two hours, on a host that draws 1 kW when on and switches for nothing.
constexpr std::string_view one_job =
    R"({"kind": "paper", "seed": 1, "blind": false, "slot": 10, "move_penalty": 0.1,
  "hosts": ["box"], "host_types": {"box": {"cores": 4, "memory": 4, "bandwidth": 100, "idle_w": 1000, "cpu_w": 0,
    "cpu2_w": 0, "memory_w": 0, "network_w": 0, "sleep_w": 10, "transitions":
    {"off_on": [1, 0], "on_off": [1, 0], "sleep_on": [1, 0], "on_sleep": [1, 0]}}},
  "jobs": [{"arrival": 0, "deadline": 7300, "links": [], "tasks": [{"id": 0, "cores": 4, "memory": 1,
    "runtime": 7200, "estimate": 7200, "max_cores": 4, "parallel": 1}]}]})";

constexpr std::string_view three_hours =
    "time,price (EUR/MWh),carbon (g/kWh)\n2026-01-01 00:00,100,300\n2026-01-01 01:00,-20,100\n"
    "2026-01-01 02:00,500,\n";

struct Study {
  [[nodiscard]] Words with(Words words, const std::string& command = "simulate") const {
    words.insert(words.begin(), {command, jobs, "--idle", "off", "--scaling", "none"});
    return words;
  }

  TempDir folder;
  std::string jobs = folder.write("jobs.json", one_job);
  std::string grid = folder.write("grid.csv", three_hours);
};

Approx near(double value) { return Approx(value).epsilon(0.002); }

TEST_CASE("a simulation's cost and CO2e follow the series from its start") {
  const Study study;
  const Json first = json_of(study.with({"--price", study.grid, "--carbon", study.grid}));
  CHECK(number(first, "/cost") == near(0.1 - 0.02));
  CHECK(number(first, "/co2e_grams") == near(400));
  CHECK(first["currency"] == "EUR");
  CHECK(first["start"] == "2026-01-01T00:00:00Z");
  CHECK(first["price_per_kwh"].is_null());

  const Words later =
      study.with({"--price", study.grid, "--carbon", study.grid, "--start", "2026-01-01 01:00"});
  const Json second = json_of(later);
  CHECK(number(second, "/cost") == near(0.5 - 0.02));
  CHECK(number(second, "/co2e_grams") == near(100));
  CHECK(number(second, "/kwh_without_carbon") == near(1));
  CHECK(contains(wattle(later).out, "50% of the energy was used when the carbon series has no value"));

  const Json flat = json_of(study.with({"--price", "0.5", "--carbon", "200"}));
  CHECK(number(flat, "/cost") == near(1));
  CHECK(number(flat, "/co2e_grams") == near(400));
  CHECK(json_of(study.with({}))["co2e_grams"].is_null());
}

TEST_CASE("a start outside the series, and an output over it, are refused") {
  const Study study;
  const platform::Exit early = wattle(study.with({"--price", study.grid, "--start", "2025-12-31"}));
  CHECK(early.code == 2);
  CHECK(contains(early.err, "runs from 2026-01-01T00:00:00Z to 2026-01-01T03:00:00Z"));
  CHECK(
      contains(wattle(study.with({"--carbon", study.grid, "--schedule", study.grid})).err, "will not write"));
}

TEST_CASE("with slack, the planner moves work into the hours of the series that it follows") {
  const Study study;
  const auto played = [&](const std::string& slack, const std::string& follow) {
    const Json json = json_of(
        study.with({"--price", "00:00=0.3,03:00=0.1,06:00=0.3", "--carbon", "00:00=400,06:00=100,09:00=400",
                    "--slack", slack, "--set", "placement.follow=" + follow}));
    if (slack != "0s") CHECK(json["late_share"] == 0.0);
    return std::pair(number(json, "/cost"), number(json, "/co2e_grams"));
  };
  CHECK(played("0s", "auto").first == near(0.6));
  CHECK(played("4d", "auto").first == near(0.2));
  CHECK(played("4d", "carbon").second == near(200));
}

TEST_CASE("an experiment takes series beside its file, and compares their cost and CO2e") {
  const Study study;
  const std::string experiment = study.folder.write(
      "e.toml",
      "inputs = ['jobs.json']\nprice = 'grid.csv'\ncarbon = 'grid.csv'\nstart = '2026-01-01'\n"
      "[set]\nidle = 'off'\nscaling = 'none'\n");
  const Json policy = json_of({"compare", experiment})["comparisons"][0]["policies"][0];
  CHECK(number(policy, "/cost/mean") == near(0.08));
  CHECK(number(policy, "/co2e_grams/mean") == near(400));
  CHECK(contains(wattle(study.with({"--carbon", "200"}, "compare")).out, "CO2e kg"));
}

TEST_CASE("check finds a faulty schedule, and warns of a file that is faulty or over") {
  const Study study;
  const auto checked = [&](const std::string& value) {
    return wattle({"check", study.folder.write("c.toml", "[grid]\nprice = '" + value + "'\n")});
  };
  CHECK(checked("07:00=0.3,22:00=0.1").err.empty());
  CHECK(checked("07:00=x").code == 2);
  CHECK(contains(checked("0.3").err, "a flat rate"));
  CHECK(contains(checked("grid.csv").err, "not absolute"));
  CHECK(contains(checked(study.jobs).err, "warning: grid.price: cannot read"));
  CHECK(contains(checked(study.grid).err, "the series ended at 2026-01-01T03:00:00Z"));
}

/// It draws 51 W, and 10 W more for "early" in the first hour and for "late" in the third.
struct ThreeHours : RecordedHost {
  ThreeHours() {
    for (const std::vector<Who>& running : {std::vector{container("early")}, {}, {container("late")}})
      for (int minute = 0; minute < 60; ++minute) run(1min, running);
    flush();
    folder.write("grid.csv", three_hours);
  }
  [[nodiscard]] Words report(Words words) const {
    words.insert(words.begin(), {"report", "--state-dir", folder.path(), "--since", "2026-01-01", "--until",
                                 "2026-01-01 03:00", "--rates", rates});
    return words;
  }

  std::string rates = folder.write("rates.toml", "price = 'grid.csv'\ncarbon = 'grid.csv'\n");
};

double figure_of(const Json& report, const std::string& name, const char* key) {
  for (const Json& row : report["scopes"][0]["rows"])
    if (row["name"] == name || row["kind"] == name) return row[key];
  FAIL("there is no row ", name);
  return 0;
}

TEST_CASE("a report charges each row at the rates of its own hours, and says what has none") {
  const ThreeHours host;
  const Json report = json_of(host.report({}));
  CHECK(figure_of(report, "early", "cost") == about(0.01 * 0.1));
  CHECK(figure_of(report, "late", "cost") == about(0.01 * 0.5));
  CHECK(figure_of(report, "idle", "cost") == about(0.05 * 0.58));
  CHECK(figure_of(report, "late", "co2e_grams") == about(0));
  CHECK(figure_of(report, "late", "kwh_without_carbon") == about(0.01));
  CHECK(number(report, "/scopes/0/total/cost") == about(0.051 * 0.58 + 0.006));
  CHECK(number(report, "/rates/carbon_series/uncovered_seconds") == 3600);
  CHECK(number(report, "/savings/scopes/0/could_save/cost") ==
        about(number(report, "/savings/scopes/0/could_save/kwh") * -0.02));
  CHECK(report["rates"]["currency"] == "EUR");
  for (const Words& format : {Words{}, Words{"--savings"}, Words{"--html", "-"}})
    CHECK(contains(wattle(host.report(format)).out, "The series for CO2e has no value for"));

  const Json shared = json_of(host.report({"--share-overhead", "--pue", "2"}));
  CHECK(figure_of(shared, "early", "cost") + figure_of(shared, "late", "cost") ==
        about(2 * (0.051 * 0.58 + 0.006)));
  const Json daily = json_of(host.report({"--price", "00:00=1,02:30=3"}));
  CHECK(figure_of(daily, "late", "cost") == about(0.01 * 2));
}

TEST_CASE("series and their worth pass through the coordinator's JSON") {
  ThreeHours host;
  const HistoryQuery asked{.price = {{new_year, -1}, {new_year + 1h, {}}}};
  const HistoryQuery query = must(history::query_from_json(history::to_json(asked)));
  CHECK(query.price == asked.price);
  const HistoryAnswer answer = must(history::answer_from_json(history::to_json(host.ask(query))));
  CHECK(answer.has_worth);
  const Charge charge = answer.hosts.at(0).worth.at(0).idle.price;
  CHECK(charge.amount == about(-0.05));
  CHECK(charge.uncovered.value == about(50 * 7200));
  CHECK_FALSE(history::check({.to = new_year, .price = {{new_year, 1}, {Time{}, 1}}}));
}

}  // namespace
}  // namespace wattle::test
