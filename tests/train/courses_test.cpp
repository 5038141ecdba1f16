// wattle-train odts, evolved, gnn and unreal.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

#include "models/library.hpp"
#include "tests/train/shell.hpp"
#include "train/evolved/instances.hpp"
#include "train/gnn/frames.hpp"
#include "train/odts/learner.hpp"
#include "train/unreal/world.hpp"

namespace wattle::train {
namespace {

using doctest::Approx;
using Json = nlohmann::json;
using test::contains;
using test::must;

/// Memory traffic, which utilisation does not show, costs up to 60 W.
std::string frames_of(int workloads) {
  Random random{1};
  std::string text = "version,machine,workload,cores,mean_watts,cpu_busy,cycles,cache_misses\n";
  for (int frame = 0; frame < 6 * workloads; ++frame) {
    const double busy = random.uniform();
    const double traffic = random.uniform();
    text += fmt::format("1,ash,w{},8,{:.2f},{:.4f},{:.0f},{:.0f}\n", frame / 6, 50 + 80 * busy + 60 * traffic,
                        busy, busy * 24e9, traffic * 8e7);
  }
  return text;
}

struct Courses : Shell {
  Courses() {
    std::string log = "arrival,runtime,cores,memory\n";
    for (int job = 0; job < 2400; ++job)
      log += fmt::format("{},{},{},{}\n", job * 30, 300 + job % 11 * 200, 1 + job % 7 * 2, 1 + job % 5 * 3);
    folder.write("log.csv", log);
    folder.write("frames.csv", frames_of(3));
  }

  /// Without the flags, which come first in each file.
  [[nodiscard]] std::string model_in(const char* name) const {
    const std::string bytes = bytes_of(name);
    return bytes.substr(bytes.starts_with('#') ? bytes.rfind("score = ") : bytes.find("]}}") + 3);
  }

  [[nodiscard]] Json test_of(const std::string& words) const {
    const platform::Exit exit = run("$train " + words + " --json --force -o model");
    REQUIRE_MESSAGE(exit.succeeded(), exit.err);
    return Json::parse(exit.out).at("test");
  }
};

TEST_CASE_FIXTURE(Courses,
                  "each course gives the same model when it is resumed, and another with another seed") {
  for (const std::string command :
       {"odts --episodes 2 --log log.csv --movable", "evolved --generations 4",
        "gnn --rounds 2 --frames frames.csv", "unreal --episodes 2 --log log.csv"}) {
    CAPTURE(command);
    const auto train = [&](const char* flags) { return run(fmt::format("$train {} {}", command, flags)); };
    REQUIRE(train("-o whole").succeeded());
    CHECK(contains(train("-o parts --stop-after 1").out, "The same command resumes"));
    CHECK(contains(train("-o parts --seed 2").err, "the checkpoint is of another run"));
    CHECK(contains(train("-o parts --json").out, R"("resumed_at": 1)"));
    CHECK((bytes_of("parts") == bytes_of("whole")));
    CHECK(models::Library().load(command.substr(0, command.find(' ')), bytes_of("whole")));

    CHECK(train("-o parts --seed 2").code == 2);
    CHECK((bytes_of("parts") == bytes_of("whole")));
    REQUIRE(train("-o parts --seed 2 --force").succeeded());
    CHECK((model_in("parts") != model_in("whole")));
    CHECK(run("rm parts whole && ls").out == "frames.csv\nlog.csv\n");
  }
}

TEST_CASE_FIXTURE(Courses, "a course does not overwrite its input") {
  CHECK(contains(run("$train gnn --frames frames.csv -o ./frames.csv --force").err, "names an input"));
  CHECK(contains(run("$train evolved --log log.csv -o log.csv --force").err, "names an input"));
}

TEST_CASE_FIXTURE(Courses, "a few generations beat random placement, on generated requests and on a log's") {
  for (const char* flags : {"", " --log log.csv"}) {
    const Json test = test_of(std::string("evolved --generations 8") + flags);
    CHECK(test["random"]["beaten_by_new"] >= 35);
  }
}

TEST_CASE_FIXTURE(Courses, "a model that gains nothing says so") {
  std::string log = "arrival,runtime,cores,memory\n";
  for (int job = 0; job < 30; ++job) log += fmt::format("{},60,4,4\n", job);
  folder.write("alike.csv", log);
  CHECK(contains(run("$train evolved --generations 1 --log alike.csv -o rule").out, "does no better than"));
}

TEST_CASE_FIXTURE(Courses, "the power network finds what utilisation does not show") {
  folder.write("frames.csv", frames_of(72));
  const Json errors = test_of("gnn --frames frames.csv --rounds 4").at("all");
  CHECK(errors["gnn"].get<double>() < 0.5 * errors["curve"].get<double>());
  CHECK(errors["gnn_without_counters"].get<double>() > 0.9 * errors["curve"].get<double>());
}

TEST_CASE_FIXTURE(Courses, "the actor learns to beat chance, and each auxiliary head changes it") {
  std::set<double> objectives;
  for (const std::string heads : {"both", "variance", "fragments", "none"}) {
    const Json test = test_of("unreal --episodes 4 --heads " + heads);
    CHECK_MESSAGE(test["new"]["objective"].get<double>() < 0.93 * test["random"]["objective"].get<double>(),
                  heads);
    objectives.insert(test["new"]["objective"].get<double>());
  }
  CHECK(objectives.size() == 4);
}

TEST_CASE("an instance's energy counts the hosts that are on, and their use of CPU") {
  // Each container needs a host of its own, so after the nth there are n more than the 4 to 8 at the start.
  const Instances instances(Random{1}, [](Random&) { return Demand{0.6F, 0.1F}; });
  for (const double energy : instances.energies(*must(models::Formula::load("cpu")))) {
    const double first_hosts = energy / (0.7 + 0.3 * 0.6) - 100.5;
    CHECK(first_hosts == Approx(std::clamp(std::round(first_hosts), 4.0, 8.0)).epsilon(1e-4));
  }
}

TEST_CASE("a group that does not fit is undone whole, and the rewards add up to the objective") {
  const Arrivals arrivals{.draw = [](Random&) { return Group{std::vector(7, Amounts{45, 45, 45})}; }};
  GroupWorld world(arrivals, Random{1});
  double rewards = 0;
  while (world.totals().groups < 50) {
    const auto& fits = world.choices().fits;
    rewards += world.place(std::ranges::find(fits, 1) - fits.begin())[0];
  }
  CHECK(world.totals().rejected > 30);
  CHECK(world.totals().groups - world.totals().rejected >= 3);
  CHECK(-rewards == Approx(world.totals().objective).epsilon(1e-4));
}

TEST_CASE("the learner of odts comes to prefer what is rewarded, and shuns a waking that it never saw") {
  const models::OdtsOption full{.cores = 0.8F, .cores_after = 0.9F};
  const models::OdtsOption light{.cores = 0.1F, .cores_after = 0.2F};
  const models::OdtsOption asleep{.wakes = 1, .added_power = 1};
  models::OdtsLessons lessons;
  for (int step = 0; step < 8000; ++step) {
    const bool fills = step % 2 == 0;
    lessons.assignment.push_back(
        {.chosen = fills ? full : light, .best = {full, light, full, light}, .reward = fills ? 0 : -0.3F});
  }
  OdtsLearner learner(OdtsLearner::State::untrained(Random{1}), Random{2});
  learner.learn(must(models::read_lessons(write_lessons(lessons))), 1e-3);
  const std::vector<float> values =
      learner.state().weights()->assignment.values({}, std::array{full, light, asleep});
  CHECK(std::abs(values[0] - values[1] - 0.3) < 0.1);
  CHECK(std::abs(values[0] - values[2] - 1) < 0.2);
}

TEST_CASE_FIXTURE(Shell, "frames read the same as a spreadsheet saves them, and faults are named") {
  const auto read = [&](std::string_view text) { return read_frames({folder.write("frames.csv", text)}); };
  const Recordings saved = must(
      read("\ufeffOur profile\r\n\r\nWorkload;Cores;Mean Watts;CPU busy;fan_rpm\r\ncpu-1;8;61,5;0,25;\r\n"
           "cpu-1;8;70;25;\r\n"));
  REQUIRE(saved.all.size() == 1);
  REQUIRE(saved.all[0].frames.size() == 1);
  const auto& [frame, power] = saved.all[0].frames[0];
  CHECK(power.mean == Watts{61.5});
  CHECK(frame[Metric::cpu_busy] == 0.25F);
  CHECK(!frame[Metric::fan_rpm]);
  CHECK(contains(saved.provenance.assumptions.at(1), "line 5"));

  const auto refusal = [&](std::string_view text) {
    const auto recordings = read(text);
    return recordings ? "" : describe(recordings.error());
  };
  CHECK(contains(refusal("workload,cores,mean_watts,cpu_busy\na,8,60,0.5\nb,8,70,50\nc,8,80,90\n"),
                 "from 0 to 1"));
  CHECK(contains(
      must(read("workload,cores,mean_watts,cpu_busy,mem\na,8,60,0.5,1\n")).provenance.assumptions.at(0),
      "\"mem\""));
  CHECK(contains(refusal("time,watts\n1,2\n"), "no header"));
  CHECK(contains(refusal("workload,cores,mean_watts,cpu_busy\n"), "no frames"));
  CHECK(contains(refusal("version,workload,cores,mean_watts,cpu_busy\n2,a,8,60,0.5\n"), "upgrade wattle"));
}

}  // namespace
}  // namespace wattle::train
