#include "sim/exec/outside.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <fstream>
#include <future>

#include "agent/logic/scaling/factory.hpp"
#include "core/text.hpp"
#include "platform/coprocess.hpp"
#include "sim/exec/command.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace sim;
using Lines = std::vector<std::string>;

WorkloadTask task(std::uint64_t id, Cores cores, Duration runtime) {
  return {.id = id, .cores = cores, .memory = 1_GiB, .estimate = runtime, .program = {runtime, 68_cores}};
}

/// Three hosts of 68 cores, which are always on.
struct Trial {
  Trial() {
    setup.settings.placement = "first-fit";
    setup.settings.scaling = "none";
    setup.settings.idle = "stay-on";
    setup.scaling_of_host = [](std::uint64_t seed) { return agent::scaling_factory(nullptr, seed); };
    setup.write_schedule = [this](std::string_view piece) { schedule += piece; };
  }

  void add(Duration arrival, Cores cores, Duration runtime) {
    workload.jobs.push_back(
        {.name = "job", .arrival = Time{arrival}, .tasks = {task(workload.jobs.size(), cores, runtime)}});
  }

  /// A shell script that returns the greeting, and goes on with `body`.
  [[nodiscard]] std::string script(std::string_view body) const {
    return fmt::format(
        "exec:sh '{}'",
        folder.write("policy.sh", fmt::format("read -r hello; echo '{{\"protocol\": 1}}'\n{}\n", body))
            .string());
  }
  [[nodiscard]] std::string always(std::string_view answer) const {
    return script(fmt::format("while read -r request; do echo '{}'; done", answer));
  }

  Result<OutsideRun> run(Duration answer_time = default_answer_time) {
    return simulate_with_programs(workload, {.types = {published_host()}, .hosts = {{}, {}, {}}},
                                  std::move(setup), answer_time);
  }

  /// The schedule's rows of one kind, each as "time host task cores".
  [[nodiscard]] Lines rows(std::string_view event) const {
    Lines found;
    for (const std::string_view line : split(schedule, '\n')) {
      const auto cells = split(line, ',');
      if (cells.size() != 5 || cells[3] != event) continue;
      found.push_back(fmt::format("{:g} {} {}", std::stod(std::string(cells[0])), cells[1], cells[2]));
      if (!cells[4].empty()) found.back() += fmt::format(" {:g}", std::stod(std::string(cells[4])));
    }
    return found;
  }

  TempDir folder;
  Workload workload;
  RunSetup setup;
  std::string schedule;
};

std::string example() { return fmt::format("exec:{}", (source_dir() / "examples/policy.py").string()); }

std::string error_of(const auto& result) { return result ? "no error" : describe(result.error()); }

bool has_children() { return waitpid(-1, nullptr, WNOHANG) != -1; }

}  // namespace

TEST_CASE("the example fills the fullest host, and spreads what fits no single one") {
  Trial trial;
  trial.setup.settings.placement = example();
  trial.add(100s, 30_cores, 100s);
  trial.add(110s, 60_cores, 100s);
  trial.add(120s, 8_cores, 10s);  // First fit would take host 0.
  trial.workload.jobs.push_back({.name = "wide",
                                 .arrival = Time{300s},
                                 .tasks = {task(3, 40_cores, 10s), task(4, 40_cores, 10s)},
                                 .links = {{0, 1, BitsPerSecond{1000}}}});
  const OutsideRun run = must(trial.run());
  CHECK(trial.rows("start") == Lines{"100 0 0 30", "110 1 1 60", "120 1 2 8", "300 0 3 40", "300 1 4 40"});
  CHECK(run.warnings.empty());
  CHECK_FALSE(has_children());
}

TEST_CASE("the example gives the spare cores to the task that would end last") {
  Trial trial;
  trial.setup.settings.scaling = example();
  trial.workload.jobs = {
      {.name = "two", .arrival = Time{100s}, .tasks = {task(0, 4_cores, 10s), task(1, 8_cores, 165s)}}};
  CHECK(must(trial.run()).refused == 0);
  // Of its 1,320 core-seconds, the long one does 640 in 10 s on 64 cores, and the rest in 10 s on 68.
  CHECK(trial.rows("finish") == Lines{"110 0 0", "120 0 1"});
}

TEST_CASE("runs in threads each have their own programs, and agree") {
  const auto play = [] {
    Trial trial;
    trial.setup.settings.placement = trial.setup.settings.scaling = example();
    trial.setup.settings.idle = "off";
    for (int job = 0; job < 40; ++job) trial.add(job * 7s, to_cores(5 + job * 13 % 40), 60s + job * 11s);
    return trial.run();
  };
  std::array runs{std::async(std::launch::async, play), std::async(std::launch::async, play)};
  const OutsideRun first = must(runs[0].get());
  CHECK(first.result == must(runs[1].get()).result);
  CHECK(first.result.tasks == 40);
  CHECK(first.result.rejected == 0);
  CHECK(first.result.resizes > 0);
  CHECK(first.refused == 0);
}

TEST_CASE("the requests are those of protocol 1") {
  Trial trial;
  trial.setup.seed = 7;
  trial.add(100s, 2_cores, 10s);
  trial.add(101s, 67_cores, 10s);
  trial.workload.jobs[0].deadline = Time{1h};
  const auto record = [&](std::string_view answer) {
    const auto log = trial.folder / "requests";
    const std::string policy = trial.script(fmt::format(R"(exec 3>'{}'; echo "$hello" >&3; n=0
while read -r request; do echo "$request" >&3; n=$((n + 1)); echo "{}"; done)",
                                                        log.string(), answer));
    (contains(answer, "host") ? trial.setup.settings.placement : trial.setup.settings.scaling) = policy;
    must(trial.run());
    Lines lines;
    std::ifstream file(log);
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    REQUIRE(lines.size() >= 3);
    return lines;
  };
  const std::string capacity =
      R"("capacity":{"cores":68.0,"memory_bytes":73014444032,"bits_per_second":100000000,"gpus":0})";
  const std::string power =
      R"("power":{"idle_watts":136.0,"cpu_watts":100.0,"cpu_squared_watts":100.0,"memory_watts":48.0,"network_watts":16.0})";

  SUBCASE("placement") {
    const Lines lines = record(R"({\"host\": $n})");
    CHECK(lines[0] == R"({"type":"hello","protocol":1,"role":"placement","seed":7})");
    CHECK(lines[1].starts_with(
        R"({"type":"place","time":100.0,"slot_seconds":30.0,"unit":{"first_offered":100.0,"deadline":3600.0,)"
        R"("total":{"cores":2.0,"memory_bytes":1073741824,"bits_per_second":0,"gpus":0},)"
        R"("tasks":[{"cores":2.0,"max_cores":null,"memory_bytes":1073741824,"gpus":0,"estimate_seconds":10.0,"peers":[]}]},)"
        R"("changed_hosts":[{"id":0,)"));
    CHECK(lines[1].ends_with(R"("fits":[0,1,2],"spread":[]})"));
    // Only host 1 has changed since.
    const std::string rest = lines[2].substr(lines[2].find(R"("changed_hosts")"));
    CHECK(
        rest ==
        fmt::format(
            R"("changed_hosts":[{{"id":1,"state":"awake",{},"load":{{"cores":2.0,"memory_bytes":1073741824,"bits_per_second":0,"gpus":0}},)"
            R"("tasks":1,{},"boot_seconds":30.0,"labels":{{}}}}],"fits":[0,2],"spread":[]}})",
            capacity, power));
  }
  SUBCASE("scaling") {
    const Lines lines = record(R"({\"cores\": [67]})");
    CHECK(lines[0] == R"({"type":"hello","protocol":1,"role":"scaling","seed":7})");
    CHECK(contains(
        lines[1],
        fmt::format(R"("time":100.0,"slot_seconds":30.0,"host":{{"id":0,{},{}}},"containers":[{{"id":)",
                    capacity, power)));
    CHECK(lines[1].ends_with(
        R"("request":2.0,"ceiling":68.0,"limit":2.0,"usable":68.0,"used":2.0,"memory_bytes":1073741824,"service":false,)"
        R"("throttled":false,"work_left_core_seconds":20.0,"work_basis":"estimate","due_in_seconds":3500.0}]})"));
    CHECK(contains(lines[2], R"("host":{"id":0,)"));
  }
}

TEST_CASE("a scaling request names the host that the schedule does") {
  Trial trial;
  for (int job = 0; job < 3; ++job) trial.add(100s, 40_cores, 60s);
  trial.setup.settings.scaling = trial.script(R"(while read -r request; do
case $request in *'"host":{"id":2,'*) echo '{"cores": [60]}' ;; *) echo '{"cores": [40]}' ;; esac; done)");
  must(trial.run());
  CHECK(trial.rows("finish") == Lines{"140 2 2", "160 0 0", "160 1 1"});
}

TEST_CASE("a program may put a unit off, or turn it away") {
  Trial trial;
  trial.add(100s, 2_cores, 10s);
  SUBCASE("put off") {
    trial.setup.settings.placement =
        trial.script(R"(read -r request; echo '{"host": null, "retry_seconds": 45}'
read -r request; echo '{"hosts": [2]}'; read -r end; exit 0)");
    must(trial.run());
    CHECK(trial.rows("start") == Lines{"145 2 0 2"});
  }
  SUBCASE("never placed") {
    trial.setup.settings.placement = trial.always(R"({"host": null})");
    CHECK(must(trial.run()).result.rejected == 1);
  }
}

TEST_CASE("a placement that overfills a host is refused, and counted") {
  Trial trial;
  trial.add(100s, 60_cores, 50s);
  trial.add(110s, 60_cores, 50s);
  trial.setup.settings.placement = trial.always(R"({"host": 1})");
  const OutsideRun run = must(trial.run());
  CHECK(trial.rows("start") == Lines{"100 1 0 60", "150 1 1 60"});
  CHECK(run.refused == 2);  // At 110 s, and a slot later.
  REQUIRE(run.warnings.size() == 1);
  CHECK(contains(run.warnings[0], "had 2 of its 4 answers refused"));
  CHECK(contains(run.warnings[0], R"(`{"host": 1}` to request 2: 1 host lacks free cores.)"));
}

TEST_CASE("the guard bounds a scaling answer, and the user is told") {
  const struct {
    std::string_view answer, finish, warning;
  } cases[] = {{"[1]", "117 0 0", "1 is below a request of 4"},
               {"[1e300]", "101 0 0", "is above a ceiling of 68"},
               {"[4, 4]", "101 0 0", "water-fill decided in their place"}};
  for (const auto& one : cases) {
    CAPTURE(one.answer);
    Trial trial;
    trial.add(100s, 4_cores, 17s);
    trial.setup.settings.scaling = trial.always(fmt::format(R"({{"cores": {}}})", one.answer));
    const OutsideRun run = must(trial.run());
    CHECK(trial.rows("finish") == Lines{std::string(one.finish)});
    CHECK(run.refused == 1);
    REQUIRE(run.warnings.size() == 1);
    CHECK(contains(run.warnings[0], one.warning));
  }
}

TEST_CASE("a program that fails ends the run, with what it said") {
  const struct {
    std::string_view body, expected;
    bool scaling = false;
    Duration answer_time = default_answer_time;
  } cases[] = {
      {"exit 3", "did not answer request 1: it exited with code 3"},
      {"read -r request; printf half",
       "it exited with code 0, after writing `half`; it must answer line after line"},
      {"read -r request; kill -KILL $$", "it exited with code 137", true},
      {"read -r request; printf '{}'; read -r never",
       "after writing `{}`; most likely its output is not flushed", false, 1s},
      {"exec yes", "answered request 1 with `y`|followed by `y"},
      {"read -r request; exec cat /dev/zero", "it wrote more than 1MiB for one answer, beginning `\\x00"},
      {R"(read -r request; printf 'hi \033[2J\n')",
       "answered request 1 with `hi \\x1b[2J`: that is not JSON"},
      {"read -r request; echo '[0]'", "that is not a JSON object"},
      {R"(read -r request; echo '{"hots": 0}')", R"(it must have either "host" or "hosts")"},
      {R"(read -r request; echo '{"host": "0"}')", "a host's id is a whole number"},
      {R"(read -r request; echo '{"hosts": 0}')", R"("hosts" is a list)"},
      {R"(read -r request; echo '{"hosts": [[0]]}')", "a host's id is a whole number"},
      {R"(read -r request; echo '{"host": null, "retry_seconds": 0}')", "a number from 1 to 86400"},
      {R"(read -r request; echo '{"cores": [NaN]}')", "JSON has no NaN", true},
      {R"(read -r request; echo '{"cores": ["4"]}')", "a number for each container", true},
      {R"(while read -r request; do echo '{"host": 0}'; done; echo bye)",
       "its answer to request 1 was followed by `bye`"},
      {R"(while read -r request; do echo '{"host": -1}'; done)",
       "ids run from 0 to 2, and 1000 answers in a row were refused"},
  };
  for (const auto& one : cases) {
    Trial trial;
    trial.add(100s, 4_cores, 10s);
    (one.scaling ? trial.setup.settings.scaling : trial.setup.settings.placement) = trial.script(one.body);
    const std::string error = error_of(trial.run(one.answer_time));
    // Output that nobody asked for is met before the next request or as its answer, whichever comes first.
    const auto either = split(one.expected, '|');
    CHECK_MESSAGE((contains(error, either.front()) || contains(error, either.back())), error);
    CHECK(error.starts_with(one.scaling ? "the scaling program `sh " : "the placement program `sh "));
    CHECK_FALSE(has_children());
  }
}

TEST_CASE("a bad exit after the last answer is a warning, and the caller's own error still ends a run") {
  Trial trial;
  trial.add(100s, 4_cores, 10s);
  trial.setup.settings.placement =
      trial.script(R"(while read -r request; do echo '{"host": 0}'; done; exit 4)");
  SUBCASE("the exit") {
    const Lines warnings = must(trial.run()).warnings;
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].ends_with("exited with code 4 after its last answer."));
  }
  SUBCASE("the caller") {
    for (int job = 0; job < 300; ++job) trial.add(200s + job * 20s, 4_cores, 10s);
    trial.setup.on_progress = [](double /*share*/) -> Result<> { return fail("interrupted"); };
    CHECK(error_of(trial.run()) == "interrupted");
  }
}

TEST_CASE("a program that cannot start, or speaks another protocol, is named with the cure") {
  const struct {
    std::string_view content, expected;
    bool executable = true;
  } cases[] = {{"#!/bin/sh\n", "use chmod +x", false},
               {"#!/bin/sh\r\n", "Windows line ends"},
               {"print(1)\n", "begin it with a line such as #!"},
               {"#!/bin/sh\nread -r hello; echo '{\"protocol\": 2}'\n",
                "answered the greeting with `{\"protocol\": 2}`: this wattle speaks protocol 1"}};
  for (const auto& one : cases) {
    Trial trial;
    const auto path = trial.folder.write("my policy", one.content);
    if (one.executable) std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    trial.setup.settings.scaling = fmt::format("exec:{}", path.string());
    const std::string error = error_of(trial.run());
    CHECK_MESSAGE(contains(error, one.expected), error);
  }
  CHECK(contains(error_of(check_program("exec:wattle-no-such-program 1")),
                 "wattle-no-such-program: it is not in PATH"));
  CHECK(contains(error_of(check_program("exec:./no/such.py")), "there is no such file"));
  CHECK(contains(error_of(check_program("exec: ")), "names no program"));
  CHECK(contains(error_of(check_program("exec:sh 'a")), "a quote is not closed"));
}

TEST_CASE("a command is split at spaces outside quotes, and no shell reads it") {
  CHECK(must(exec::command_of(R"(exec: sh  'a b' --c="d'e" '' $HOME;*)")) ==
        Lines{"sh", "a b", "--c=d'e", "", "$HOME;*"});
}

TEST_CASE("a line larger than a pipe neither blocks nor raises SIGPIPE") {
  using platform::Coprocess;
  const std::string line(500'000, 'x');
  const auto reply_of = [&](const Lines& argv, Duration limit) {
    return Coprocess::start(argv).value()->ask(line, limit);
  };
  CHECK((reply_of({"cat"}, 30s).text == line));
  CHECK(reply_of({"true"}, 30s).kind == Coprocess::Reply::Kind::closed);
  CHECK(reply_of({"sleep", "600"}, 50ms).kind == Coprocess::Reply::Kind::timed_out);
  CHECK_FALSE(has_children());
}

}  // namespace wattle::test
