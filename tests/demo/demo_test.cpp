#include <nlohmann/json.hpp>

#include <array>
#include <csignal>
#include <thread>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

platform::Exit lab(Words call) {
  call.insert(call.begin(), source_dir() / "scripts/lib/lab.sh");
  return platform::run({.argv = call, .deadline = 3min}).value_or(platform::Exit{.code = -1});
}

bool demo_can_run() {
  for (const char* check : {"lab_check", "lab_check_bmc"}) {
    const platform::Exit checked = lab({check});
    if (checked.succeeded()) continue;
    skip_aloud(trimmed(checked.err));
    return false;
  }
  return true;
}

std::string content(const fs::path& path) { return platform::read_file(path, 16_MiB).value_or(""); }

/// Runs scripts/demo as a terminal would: in a process group of its own, which gets Ctrl-C.
struct Demo {
  TempDir dir;
  fs::path bin = build_dir() / "bin";

  ~Demo() {
    press_ctrl_c();
    CHECK(lab({"lab_teardown", dir.path()}).succeeded());
  }

  void start(const Words& arguments) const {
    Words call{"lab_start",
               dir.path(),
               "demo",
               "env",
               "WATTLE_BIN=" + bin.string(),
               "bash",
               "-c",
               R"(trap : INT TERM; "$@"; echo "exit code $?")",
               "shell",
               source_dir() / "scripts/demo",
               "--json",
               dir / "results.json"};
    call.insert(call.end(), arguments.begin(), arguments.end());
    REQUIRE(lab(call).succeeded());
  }

  [[nodiscard]] std::string output() const { return content(dir / "demo.log"); }
  [[nodiscard]] Json results() const { return Json::parse(content(dir / "results.json")); }

  /// The word after `lead`, once the demo has printed that.
  std::string await(std::string_view lead) const {
    for (const Time deadline = platform::now() + 10min;; std::this_thread::sleep_for(100ms)) {
      const std::string text = output();
      const std::size_t found = text.find(lead);
      const std::size_t end = text.find_first_of(". \n", found + lead.size());
      if (found != std::string::npos && end != std::string::npos)
        return text.substr(found + lead.size(), end - found - lead.size());
      const bool ended = contains(text, "exit code ") && text.ends_with('\n');
      if (ended || platform::now() >= deadline) FAIL("no \"", lead, "\" in:\n", text);
    }
  }

  void press_ctrl_c() const {
    if (const platform::Exit shell = lab({"lab_pid", dir.path(), "demo"}); shell.succeeded())
      kill(-std::stoi(shell.out), SIGINT);
  }

  void check_ends_with(std::string_view code) const {
    CHECK_MESSAGE(await("exit code ") == code, output());
    const std::string folder = await("Working in ");
    CHECK_FALSE(fs::exists(folder));
    CHECK_FALSE(contains(content("/proc/self/mounts"), folder));
    const std::string group(trimmed(lab({"lab_cgroup", folder}).out));
    CHECK(lab({"lab_cgroup_folders", group}).out.empty());
    for (const auto& process : fs::directory_iterator("/proc")) {
      std::error_code gone;
      const std::string traces =
          content(process.path() / "cmdline") + fs::read_symlink(process.path() / "cwd", gone).string();
      if (contains(traces, folder)) FAIL_CHECK("still running: ", printable(traces));
    }
  }
};

void check_whole_run(const Json& results, int jobs) {
  CHECK(results.at("jobs_done").get<int>() == jobs);
  CHECK(results.at("jobs_failed").get<int>() == 0);
  CHECK(results.at("jobs_lost").get<int>() == 0);
  CHECK(results.at("resizes").get<int>() > 0);
  CHECK(results.at("power_ons").get<int>() > 0);
  CHECK(results.at("power_offs").get<int>() == results.at("power_ons").get<int>());
  CHECK(results.at("energy_joules").get<double>() < results.at("always_on_joules").get<double>());
  double of_jobs = 0;
  double of_hosts = 0;
  for (const Json& job : results.at("jobs")) of_jobs += job.at("energy_joules").get<double>();
  for (const Json& host : results.at("hosts")) of_hosts += host.at("work_joules").get<double>();
  CHECK(of_jobs > 0);
  CHECK(of_jobs <= of_hosts * 1.001);
}

}  // namespace

TEST_CASE_FIXTURE(Demo, "the examples run, with limits changing, a move, and hosts going off and on") {
  if (!demo_can_run()) return;
  start({});
  check_ends_with("0");
  check_whole_run(results(), 4);
  for (const char* shown :
       {"host.waking", "host.off", " cores, from ", "OLD HOST OFF AFTER", "ALL HOSTS ALWAYS ON", "Modelled:"})
    CHECK_MESSAGE(contains(output(), shown), shown);

  REQUIRE(results().at("moves").get<int>() > 0);
  const Json move = results().at("moved").back();
  const std::string from = move.at("from");
  const std::string to = move.at("to");
  CHECK(move.at("source_off_after_seconds").get<double>() > 0);
  const std::string text = output();
  std::size_t place = 0;
  const Words steps{"on " + from + ": server moves to " + to + ": its host can then go off",
                    "on " + to + ": server came from " + from, from + ": is asked to shut down",
                    from + ": is off, says its BMC", "tests: submitted"};
  for (const std::string& step : steps) {
    place = text.find(step, place);
    REQUIRE_MESSAGE(place != std::string::npos, "no \"", step, "\" in its turn in:\n", text);
  }
}

TEST_CASE_FIXTURE(Demo, "the start of Alibaba's published log runs with no job lost") {
  const fs::path log = source_dir() / "../shared/data/traces/alibaba2017/batch_task.csv.gz";
  if (!fs::exists(log)) return skip_aloud("Alibaba's 2017 log is not here");
  if (!demo_can_run()) return;
  start({"--log", log});
  check_ends_with("0");
  check_whole_run(results(), 36);
}

// A demo mostly waits, so these run side by side.
TEST_CASE("a small log is replayed in order of time, and a job that fails makes the demo fail") {
  if (!demo_can_run()) return;
  const Demo small;
  small.start(
      {"--log", small.dir.write("a log.csv",
                                "13,17,2,3,4,Terminated,100,0.01\r\n10,18,1,1,9,Terminated,50,0.02\r\n"
                                "11,0,3,4,1,Waiting,,\r\n11,12,1,2,1,Terminated,50,0.01\r\n")});
  Demo failing;
  const TempDir& dir = failing.dir;
  fs::create_directory(dir / "bin");
  for (const auto& program : fs::directory_iterator(failing.bin))
    fs::create_symlink(program, dir / "bin" / program.path().filename());
  failing.bin = dir / "bin";
  fs::permissions(dir.write("demo/demo-jobs", "#!/bin/sh\ncp \"$1\" \"$2/a\" && echo 0 a >\"$2/schedule\"\n"),
                  fs::perms::owner_all);
  failing.start(
      {"--log",
       dir.write("job", "[[task]]\nimage = 'localhost/wattle-demo'\ncommand = ['false']\ncores = 0.1")});

  failing.check_ends_with("1");
  CHECK(failing.results().at("jobs_failed").get<int>() == 1);
  small.check_ends_with("0");
  check_whole_run(small.results(), 2);
  CHECK(small.results()["jobs"][0]["name"].get<std::string>() == "job-1");
  CHECK(contains(small.output(), "1 rows are skipped"));
}

TEST_CASE("each learned policy places the examples") {
  if (std::getenv("WATTLE_TEST_ALL") == nullptr || !demo_can_run()) return;
  for (const std::string policy : {"odts", "evolved", "gnn", "gnn-aware", "gnn-packing", "unreal"}) {
    const Demo demo;
    demo.start({"--placement", policy, "--migration", policy == "odts" ? policy : "planner"});
    demo.check_ends_with("0");
    check_whole_run(demo.results(), 4);
  }
}

TEST_CASE("Ctrl-C leaves nothing behind, even when it is pressed twice") {
  if (!demo_can_run()) return;
  const std::array moments{"== Starting", "== Proving", "task.started"};
  const std::array<Demo, moments.size()> demos;
  for (const Demo& demo : demos) demo.start({});
  for (std::size_t turn = 0; turn < demos.size(); ++turn) {
    demos.at(turn).await(moments.at(turn));
    demos.at(turn).press_ctrl_c();
    demos.at(turn).press_ctrl_c();
  }
  for (const Demo& demo : demos) demo.check_ends_with("130");
}

TEST_CASE_FIXTURE(Demo, "bad input is refused before anything starts") {
  if (!demo_can_run()) return;
  SUBCASE("not a log") { start({"--log", dir.write("notes", "hello\n")}); }
  SUBCASE("no such log") { start({"--log", dir / "missing"}); }
  SUBCASE("nowhere to write") { start({"--json", dir / "missing/out.json"}); }
  SUBCASE("an unknown flag") { start({"--fast"}); }
  CHECK(await("exit code ") == "2");
  CHECK(contains(output(), "demo: "));
  CHECK_FALSE(contains(output(), "== Starting"));
}

}  // namespace wattle::test
