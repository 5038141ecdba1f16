// `wattle simulate` and `wattle compare`, through the program itself.

#include <fmt/core.h>

#include <algorithm>

#include "cli/study/statistics.hpp"
#include "core/text.hpp"
#include "tests/study/programs.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;
using doctest::Approx;

constexpr double kwh = 3.6e6;

std::string sha256_of(const fs::path& file) { return run({"sha256sum", file}).out.substr(0, 64); }

/// Two hosts of 4 cores, at 100 W and 25 W more for each busy core. A boot takes 500 J and a shutdown 200 J.
/// Each job is one task of an hour, which could use a whole host.
std::string scenario(const std::vector<int>& cores_of_jobs) {
  std::string jobs;
  int id = 0;
  for (const int cores : cores_of_jobs) {
    jobs += fmt::format(R"({}{{"arrival": 0, "deadline": 3000, "links": [], "tasks": [{{"id": {}, "cores": {},
        "memory": 1, "runtime": 3600, "estimate": 3600, "max_cores": 4, "parallel": 1}}]}})",
                        id == 0 ? "" : ",", id, cores);
    ++id;
  }
  return R"({"kind": "paper", "seed": 1, "blind": false, "slot": 10, "move_penalty": 0.1, "hosts": ["box", "box"],
    "host_types": {"box": {"cores": 4, "memory": 4, "bandwidth": 100, "idle_w": 100, "cpu_w": 100, "cpu2_w": 0,
      "memory_w": 0, "network_w": 0, "sleep_w": 10, "transitions":
      {"off_on": [10, 50], "on_off": [10, 20], "sleep_on": [1, 100], "on_sleep": [1, 100]}}}, "jobs": [)" +
         jobs + "]}";
}

TEST_CASE("intervals follow Student's t, and samples that are all the same give none") {
  const std::vector<double> samples{2, 4, 4, 4, 5, 5, 7, 9};
  const study::Estimate estimate = study::estimate_mean(samples);
  CHECK(estimate.mean == 5);
  CHECK(*estimate.margin == Approx(2.3646 * std::sqrt(32.0 / 7 / 8)));
  CHECK_FALSE(study::estimate_mean(std::vector{0.1, 0.1, 0.1}).margin);
  CHECK(study::estimate_mean(std::vector{0.1, 0.1, 0.1}).mean == 0.1);
  for (const auto& [degrees, t] : {std::pair{1, 12.7062}, {10, 2.2281}, {20, 2.0860}, {120, 1.9799}})
    CHECK(study::student_t_975(degrees) == Approx(t).epsilon(5e-5));
}

TEST_CASE("simulate gives the energy and the schedule that were worked out on paper") {
  const TempDir folder;
  const std::string input = folder.write("one.json", scenario({2}));
  const Json plain = json_of({"simulate", input, "--scaling", "none", "--idle", "off", "--price", "0.5",
                              "--schedule", folder / "schedule.csv"});
  CHECK(plain["jobs"] == 1);
  CHECK(plain["tasks"] == 1);
  CHECK(plain["skipped_rows"] == 0);
  CHECK(plain["late_share"] == 1.0);
  CHECK(plain["rejected_share"] == 0.0);
  CHECK(number(plain, "/energy_kwh") * kwh == Approx(500 + 3600 * 150 + 200));
  CHECK(number(plain, "/cost") == Approx(number(plain, "/energy_kwh") / 2));
  CHECK(plain["mean_wait_seconds"] == 10.0);
  CHECK(plain["input_sha256"] == sha256_of(input));
  CHECK(plain["weights_sha256"] == sha256_of(source_dir() / "models/qmix.safetensors"));
  CHECK(plain["settings"]["slot"] == "10s");
  const auto schedule = rows_of(text_of(folder / "schedule.csv"));
  REQUIRE(schedule.size() == 4);
  CHECK(schedule[2].at("event") == "finish");
  CHECK(std::stod(schedule[2].at("time")) == 3610);

  const Json scaled =
      json_of({"simulate", input, "--scaling", "uncapped", "--idle", "off-after:2m", "--set", "slot=5s"});
  CHECK(number(scaled, "/energy_kwh") * kwh == Approx(500 + 1800 * 200 + 120 * 100 + 200));
  CHECK(scaled["late_share"] == 0.0);
  CHECK(scaled["settings"]["slot"] == "5s");
}

TEST_CASE("simulate says what is in force and what it assumes") {
  const TempDir folder;
  const std::string input = folder.write("one.json", scenario({2}));
  const platform::Exit usual = wattle({"simulate", input});
  CHECK(usual.err.empty());
  for (const char* part :
       {"qmix scaling", "idle hosts off at break-even (a new cluster's defaults)", "at least 10m on",
        "Power consent is assumed", "Energy is modelled", "A kWh costs $0.20"})
    CHECK_MESSAGE(contains(usual.out, part), part);

  const Json published =
      json_of({"simulate", input, "--set", "power.min_off=7s", "--as-published"})["settings"];
  CHECK(published["migration.overload"] == "80");
  CHECK(published["power.min_on"] == "0s");
  CHECK(published["power.min_off"] == "7s");
}

TEST_CASE("the same seed gives the same bytes, on any number of threads") {
  const Words simulate{"simulate", "generate:small", "--scaling", "water-fill", "--schedule", "-", "--seed"};
  const auto with = [](Words words, const char* last) {
    words.emplace_back(last);
    const platform::Exit exit = wattle(words);
    CHECK(exit.code == 0);
    return exit.out + exit.err;
  };
  CHECK(with(simulate, "7") == with(simulate, "7"));
  CHECK(with(simulate, "7") != with(simulate, "8"));
  CHECK(with(simulate, "7").starts_with("time,host,task,event,cores\n"));
  const Words compare{"compare", "generate:small", "--scaling", "uncapped", "--seeds",
                      "3",       "--json",         "--threads"};
  CHECK(with(compare, "1") == with(compare, "4"));
}

TEST_CASE("bad flags exit with 2, and nothing is lost") {
  const TempDir folder;
  const std::string input = folder.write("one.json", scenario({2}));
  const std::string kept = folder.write("kept.csv", "precious");
  const std::pair<Words, std::string> cases[] = {
      {{"--placement", "best"}, "choose one of"},
      {{"--idle", "off-after:soon"}, "power.idle_time"},
      {{"--hosts", "0"}, "not a whole number from 1"},
      {{"--set", "power.minon=1m"}, "did you mean power.min_on?"},
      {{"--set", "slot"}, "has no value"},
      {{"--price", "0,3"}, "write a point"},
      {{"--parallel", "nan"}, "not a number from 0 to 1"},
      {{"--weights", input}, "cannot use the weights"},
      {{"--scaling", "exec:./absent"}, "no such file"},
      {{"--html", input}, "this command reads that file"},
      {{"--html", kept}, "two outputs"},
      {{"--html", "--json"}, "its value is missing before --json"},
      {{"--html", folder.path()}, "not a folder"},
      {{"--html", folder / "absent/page.html"}, "its folder exists"}};
  for (const auto& [command, output] : {std::pair{"simulate", "--schedule"}, {"compare", "--csv"}}) {
    for (auto [words, message] : cases) {
      words.insert(words.begin(), {command, input, output, kept});
      const platform::Exit exit = wattle(words);
      CHECK(exit.code == 2);
      CHECK_MESSAGE(contains(exit.err, message), exit.err);
    }
    const platform::Exit failing = wattle({command, input, output, kept, "--placement", "exec:false"});
    CHECK(failing.code == 1);
    CHECK_MESSAGE(contains(failing.err, "false"), failing.err);
    CHECK(contains(wattle({command, input, output, "/dev/full"}).err, "free some space"));
  }
  CHECK(text_of(kept) == "precious");
  CHECK(text_of(input) == scenario({2}));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("compare counts the same time for all, and its split adds up") {
  const TempDir folder;
  const std::string input = folder.write("one.json", scenario({2}));
  const Words words{"compare", input,       "--scaling", "uncapped",
                    "--idle",  "off-after", "--html",    folder / "page.html"};
  const Json json = json_of(words);

  // The longest run is the split's first step: it boots, works for an hour and waits for five minutes.
  const double span = 10 + 3600 + 300;
  const double always_on = 2 * (500 + (span - 10) * 100) + 3600 * 50;
  const double timed = 500 + 3600 * 150 + 1800 * 100 + 200;
  const double switched = 500 + 3600 * 150 + 300 * 100 + 200;
  const double scaled = 500 + 1800 * 200 + 300 * 100 + 200;
  CHECK(number(json, "/span_seconds/mean") == span);
  CHECK(number(json, "/policies/0/energy_kwh/mean") * kwh == Approx(always_on));
  CHECK(number(json, "/policies/1/energy_kwh/mean") * kwh == Approx(timed));
  CHECK(number(json, "/policies/2/energy_kwh/mean") * kwh == Approx(scaled));
  CHECK(number(json, "/policies/2/savings/0/share/mean") == Approx(1 - scaled / always_on));
  CHECK(number(json, "/policies/2/savings/1/kwh/mean") * kwh == Approx(timed - scaled));
  const std::pair<std::string, double> parts[] = {{"power-off", always_on - switched},
                                                  {"placement", 0},
                                                  {"scaling", switched - scaled},
                                                  {"migration", 0}};
  REQUIRE(json["split"].size() == 4);
  for (std::size_t index = 0; index < 4; ++index) {
    CHECK(json["split"][index]["part"] == parts[index].first);
    CHECK(number(json["split"][index], "/kwh/mean") * kwh == Approx(parts[index].second));
  }
  CHECK(json["warnings"].empty());
  CHECK(json["policies"][2]["energy_kwh"]["ci95"].is_null());
  const std::string text = wattle(words).out;
  CHECK(contains(text, "Nothing here depends on the seed"));
  CHECK_FALSE(contains(text, "±"));

  const auto saving = [&](double baseline) {
    return fmt::format("{:.0f}% less", 100 * (1 - scaled / baseline));
  };
  CHECK(contains(text_of(folder / "page.html"), saving(always_on)));
  json_of(
      {"simulate", input, "--scaling", "uncapped", "--idle", "off-after", "--html", folder / "alone.html"});
  CHECK(contains(text_of(folder / "alone.html"), saving(always_on - 2 * 300 * 100)));
}

TEST_CASE("a baseline that ends later is compared up to its end") {
  const TempDir folder;
  const Json json =
      json_of({"compare", folder.write("one.json", scenario({2})), "--scaling", "none", "--idle", "stay-on"});
  const double staying_on = 2 * (500 + (3600 + 1800) * 100) + 3600 * 50;
  const double timed = 500 + 3600 * 150 + 1800 * 100 + 200;
  CHECK(number(json, "/span_seconds/mean") == 3610);
  CHECK(number(json, "/policies/2/savings/1/kwh/mean") * kwh == Approx(timed - staying_on));
}

TEST_CASE("savings are paired by seed") {
  const TempDir folder;
  const Json json =
      json_of({"compare", "generate:small", "--scaling", "none,uncapped", "--idle", "off", "--migration",
               "none", "--no-baselines", "--seed", "4", "--seeds", "2", "--csv", folder / "runs.csv"});
  const auto rows = rows_of(text_of(folder / "runs.csv"));
  REQUIRE(rows.size() == 4);
  CHECK(rows[3].at("policy") == "scaling=uncapped");
  CHECK(rows[3].at("seed") == "5");
  const auto energy = [&](std::size_t row) { return std::stod(rows[row].at("energy_kwh")); };
  const double first = energy(0) - energy(2);
  const double second = energy(1) - energy(3);
  CHECK(number(json, "/policies/1/savings/0/kwh/mean") == Approx((first + second) / 2));
  CHECK(number(json, "/policies/1/savings/0/kwh/ci95") == Approx(12.7062 * std::abs(first - second) / 2));
  CHECK(energy(3) == number(json_of({"simulate", "generate:small", "--scaling", "uncapped", "--idle", "off",
                                     "--migration", "none", "--seed", "5"}),
                            "/energy_kwh"));
}

TEST_CASE("an experiment writes a row for each run, and a manifest") {
  const TempDir folder;
  const std::string input = folder.write("study/logs/two.json", scenario({4, 4}));
  const std::string file = folder.write("study/sweep.toml",
                                        "\xEF\xBB\xBFinputs = ['logs/two.json']\r\n"
                                        R"(seeds = [3, 9]
      [set]
      scaling = "none"
      [sweep]
      power.idle_time = ["1m", "2m"]
      [[policy]]
      name = "=today"
      idle = "off-after:30m"
      [[policy]]
      name = "one host"
      hosts = 1)");
  const Json json = json_of({"compare", file});
  const auto rows = rows_of(text_of(folder / "study/sweep.results.csv"));
  REQUIRE(rows.size() == 6);
  CHECK(rows[1].at("policy") == "'=today");
  CHECK(rows[1].at("seed") == "9");
  CHECK(rows[1].at("power.idle_time") == "30m");
  CHECK(rows[4].at("policy") == "one host, power.idle_time=2m");
  CHECK(rows[4].at("hosts") == "1");
  CHECK(rows[4].at("rejected_share") == "0.5");
  CHECK(std::stod(rows[4].at("energy_kwh")) * kwh == Approx(500 + 3600 * 200 + 120 * 100 + 200));
  CHECK(contains(json["comparisons"][0]["warnings"][0].get<std::string>(),
                 "rejects 50.00% of the work, against 0.00%"));

  const Json manifest = Json::parse(text_of(folder / "study/sweep.results.manifest.json"));
  CHECK(manifest["format_version"] == 1);
  CHECK("wattle " + manifest["wattle_version"].get<std::string>() == trimmed(wattle({"--version"}).out));
  CHECK(manifest["experiment_sha256"] == sha256_of(file));
  CHECK(manifest["comparisons"][0]["input_sha256"] == sha256_of(input));
  CHECK(manifest["comparisons"][0]["policies"][1]["settings"]["power.idle_time"] == "1m");

  const std::string fleets =
      folder.write("study/fleets.toml", "inputs = 'logs/two.json'\n[sweep]\nhosts = [2, 3]\n");
  CHECK(json_of({"compare", fleets})["comparisons"][1]["policies"][0]["hosts"] == 3);
  CHECK(contains(wattle({"compare", fleets, "--csv", input}).err, "this command reads that file"));
  CHECK(contains(wattle({"simulate", fleets}).err, "run it with wattle compare"));
}

TEST_CASE("a faulty experiment gets each fault with its line") {
  const TempDir folder;
  const auto faults = [&](std::string_view text) {
    const platform::Exit exit = wattle({"compare", folder.write("bad.toml", text)});
    CHECK(exit.code == 2);
    return exit.err;
  };
  const std::string many = faults(
      "inputs = ['generate:small']\nseed = 3\n[set]\nhosts = [1, 2]\n[sweep]\n"
      "scaling = ['none', 'magic']\nheadroom = []\n");
  for (const char* part : {":2: seed: unknown key; did you mean \"seeds\"?", ":4: hosts: expected one value",
                           ":6: scaling: ", ":7: headroom: the list is empty"})
    CHECK_MESSAGE(contains(many, part), many);
  CHECK(contains(faults("version = 2\ninputs = []\n"), "use a newer wattle"));
  CHECK(contains(faults("inputs = [\u201ca\u201d]\n"), "curly quotes"));
  CHECK(contains(faults("[[policy]]\nname = 'a'\n"), "inputs: it is missing"));
  CHECK(contains(faults("inputs = 'a'\n[[policy]]\nname = 'a'\n[[policy]]\nname = 'a'\n"), "two policies"));
  CHECK(contains(faults("inputs = 'a'\nseeds = 10000\n[sweep]\nhosts = [1, 2, 3, 4]\nheadroom = [1, 2, 3]\n"),
                 "more than 100000 runs"));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a model that no policy uses, and a link to nowhere, are named") {
  const TempDir dir;
  const auto said = [&](const char* placement) {
    return json_of({"simulate", "generate:small", "--scaling", "none", "--placement", placement, "--model",
                    "evolved=" + dir.write("ours.rule", "cpu / free_cpu").native(), "--set",
                    "placement.links=host-0 rak2 1Gbit/s 2ms"})
        .dump();
  };
  const std::string unused = said("unreal");
  CHECK(contains(unused, "No policy here uses the model for evolved"));
  CHECK(contains(unused, "names rak2, which is no host"));
  CHECK(!contains(unused, "names host-0"));
  CHECK(!contains(said("evolved"), "No policy here"));
}

}  // namespace
}  // namespace wattle::test
