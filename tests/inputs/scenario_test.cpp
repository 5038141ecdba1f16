#include <fmt/core.h>

#include "sim/inputs/generator.hpp"
#include "tests/inputs/read.hpp"

namespace wattle::test {
namespace {

using namespace sim;

const std::string scenario = R"({"jobs": [
  {"links": [[4, 9, 2.5]], "arrival": 30, "deadline": 500, "note": {"a": [null, true, "\""]}, "tasks": [
    {"parallel": 0.9, "max_cores": 8, "runtime": 100, "estimate": 80, "memory": 1.5, "cores": 2, "id": 9},
    {"id": 4, "cores": 1, "memory": 1, "runtime": 50}]},
  {"arrival": 0, "deadline": 90, "tasks": [{"id": 0, "cores": 1, "memory": 1, "runtime": 5e1}]}],
 "hosts": ["standard", "standard"], "slot": 10, "move_penalty": 0.2, "blind": true,
 "host_types": {"standard": {"cores": 68, "memory": 68, "bandwidth": 100, "idle_w": 136, "cpu_w": 100, "cpu2_w": 100,
   "memory_w": 48, "network_w": 16, "sleep_w": 102,
   "transitions": {"off_on": [30, 55], "on_off": [10, 21], "sleep_on": [6, 138], "on_sleep": [9, 100]}}}})";

std::string with(std::string_view old, std::string_view replacement) {
  std::string text = scenario;
  return text.replace(text.find(old), old.size(), replacement);
}

TEST_CASE("a scenario is read in any order, and shared and not copied") {
  const Input input = must(read(scenario));
  const Study study = must(prepare(input, {}, 1));
  const WorkloadJob later{
      .name = "0",
      .arrival = Time{30s},
      .deadline = Time{500s},
      .on_full = OnFull::reject,
      .movable = true,
      .tasks =
          {{.id = 9, .cores = 2_cores, .memory = 1536_MiB, .estimate = 80s, .program = {100s, 8_cores, 0.9}},
           {.id = 4, .cores = 1_cores, .memory = 1_GiB, .program = {50s, 1_cores}}},
      .links = {{1, 0, {2'500'000}}}};
  CHECK(study.workload->jobs.at(1) == later);
  CHECK(study.workload->slot == 10s);
  CHECK(study.workload->move_penalty == 0.2);
  CHECK(study.fleet == Fleet{{published_host()}, {{}, {}}});
  REQUIRE(study.assumptions.size() == 1);
  CHECK(assumes(study, "The input spans"));
  CHECK(must(prepare(input, {.hosts = 5}, 2)).workload == study.workload);
  CHECK(input.sha256 == through("sha256sum <$1", scenario).substr(0, 64));
}

TEST_CASE("a faulty scenario is refused at its place") {
  const std::pair<std::string, const char*> rows[] = {
      {scenario.substr(0, 200), "cut short"},
      {scenario + "{}", "JSON has its end here"},
      {with("\"cores\": 2", "\"cores\": -2"), "line 3, column 95: \"cores\" holds -2"},
      {with("\"cores\": 2", "\"cores\": \"2\""), "JSON has a number here"},
      {with("\"runtime\": 50", "\"runtim\": 50"), "a task has no \"runtime\""},
      {with("\"id\": 0", "\"id\": 4"), "two tasks have the id 4"},
      {with("[4, 9", "[4, 0"), "task 0, which is not in its job"},
      {with("\"max_cores\": 8", "\"max_cores\": 1"), "fewer \"max_cores\""},
      {with("[\"standard\"", "[\"new\""), "lacks the type \"new\""},
      {with("null", std::string(100'000, '[')), "nested too deeply"}};
  for (const auto& [content, part] : rows) check_refused(read(content), part);
}

TEST_CASE("what generate writes reads back as what it draws") {
  const std::string wattle = build_dir() / "bin/wattle";
  const Scenario drawn =
      generate({.kind = WorkloadKind::realistic, .seed = 3, .tasks = 500, .hosts = 14, .span = 48h});
  const Study study =
      study_of(through(wattle + " generate realistic --seed 3 --tasks 500 --hosts 14 --span 2d"));
  CHECK(study.workload->jobs == drawn.workload.jobs);
  CHECK(study.fleet == drawn.fleet);
  CHECK(drawn.workload.jobs.back().tasks.back().id == 499);
  CHECK(drawn.workload.jobs.back().arrival > Time{44h});

  const Input small = must(read_input("generate:small"));
  CHECK(must(prepare(small, {}, 2)).workload->jobs == jobs_of(through(wattle + " generate small --seed 2")));
  CHECK(must(prepare(small, {}, 1)).workload->jobs != must(prepare(small, {}, 2)).workload->jobs);
  for (const char* flags : {"tiny", "small --jobs 0", "small --jobs 1 --tasks 1", "small --span 5"})
    CHECK(through(fmt::format("{} generate {} -o $1; echo $?; cat $1", wattle, flags), "kept") == "2\nkept");
}

TEST_CASE("fewer or more hosts keep a fleet's mix") {
  const Fleet fleet = must(prepare(must(read_input("generate:realistic")), {.hosts = 14}, 1)).fleet;
  std::map<std::string, int> counts;
  for (std::size_t host = 0; host < fleet.hosts.size(); ++host) ++counts[fleet.type_of(host).name];
  CHECK(counts == std::map<std::string, int>{{"old", 6}, {"standard", 6}, {"dense", 2}});
}

TEST_CASE("the generated workload has the published distributions") {
  const auto jobs = generate({.kind = WorkloadKind::large, .jobs = 20'000}).workload.jobs;
  double tasks = 0;
  double pairs = 0;
  double links = 0;
  double small_jobs = 0;
  double megabits = 0;
  double couples = 0;
  Duration runtime{};
  for (const WorkloadJob& job : jobs) {
    const auto size = static_cast<double>(job.tasks.size());
    tasks += size;
    small_jobs += size <= 2 ? 1 : 0;
    pairs += size * (size - 1) / 2;
    links += static_cast<double>(job.links.size());
    for (const WorkloadTask& task : job.tasks) runtime += task.program.runtime;
    if (size != 2 || job.links.empty()) continue;
    ++couples;
    megabits += job.links[0].traffic / megabit;
  }
  const auto near = [](double value) { return doctest::Approx(value).epsilon(0.03).scale(0); };
  CHECK(small_jobs / 20'000 == near(1 - std::pow(1 + std::pow(2.5, 5.95), -0.17)));
  CHECK(links / pairs == near(0.3));
  CHECK(to_seconds(runtime) / tasks / 30 - 167 == near(0.973 / 0.027));
  CHECK(to_seconds(jobs.back().arrival - Time{}) == near(20'000 / 5.0 * 30));
  // The sum of 1/k over that of 1/k², for k up to 20.
  CHECK(megabits / couples == doctest::Approx(3.598 / 1.596).epsilon(0.07).scale(0));
}

}  // namespace
}  // namespace wattle::test
