// Each expected figure is worked out in the comment above it. The host has 8 cores and 8 GiB, and draws
// 100 + 80 u + 40 u^2 + 16 m watts. Each task has 1 GiB, so it adds 2 W while it runs.

#include "sim/episode.hpp"

#include "tests/scaling/scaled_host.hpp"

namespace wattle::sim {
namespace {

EpisodeTask task(Cores request, Duration runtime, Cores max_cores = 8_cores, double parallel = 1) {
  return {.spec = {.cores = request, .memory = 1_GiB, .runtime = runtime},
          .program = {.runtime = runtime, .max_cores = max_cores, .parallel = parallel}};
}

EpisodeResult run(std::string_view policy, std::vector<EpisodeTask> tasks) {
  const Episode episode{.capacity = {.cores = 8_cores, .memory = 8_GiB},
                        .curve = {{100}, {80}, {40}, {16}},
                        .tasks = std::move(tasks)};
  return run_episode(episode, test::policy_named(policy));
}

auto exactly(double joules) { return doctest::Approx(joules).epsilon(1e-9); }

TEST_CASE("without scaling, tasks take their run times") {
  // 100 s at u = 3/4 and 186.5 W, then 100 s at u = 1/4 and 124.5 W.
  const EpisodeResult result = run("none", {task(4_cores, 100s), task(2_cores, 200s)});
  CHECK(result.energy.value == exactly(31'100));
  CHECK(result.end == Time{200s});
  CHECK(result.finished == 2);
  CHECK(result.resizes == 0);
}

TEST_CASE("water-fill makes tasks end together") {
  // 800 core-seconds on 8 cores: 100 s at 224 W.
  const EpisodeResult result = run("water-fill", {task(1_cores, 200s), task(2_cores, 300s)});
  CHECK(result.energy.value == exactly(22'400));
  CHECK(result.end == Time{100s});
}

TEST_CASE("the kernel shares uncapped cores by weight") {
  // With 2 and 6 cores the second ends after 50 s at 224 W. The first has 400 left: 50 s more at 222 W.
  const EpisodeResult result = run("uncapped", {task(1_cores, 500s), task(3_cores, 100s)});
  CHECK(result.energy.value == exactly(22'300));
  CHECK(result.end == Time{100s});
}

TEST_CASE("cores that one task cannot use go to the others") {
  // 2 and 6 cores, against their weights: both end after 100 s at 224 W.
  const EpisodeResult result = run("uncapped", {task(1_cores, 600s), task(2_cores, 100s, 2_cores)});
  CHECK(result.energy.value == exactly(22'400));
}

TEST_CASE("speed follows Amdahl's law, up to the task's threads") {
  // Four busy cores do 1 / (0.2 + 0.8 / 4) = 2.5 times the work of one: 40 s at u = 1/2 and 152 W.
  const EpisodeResult result = run("uncapped", {task(1_cores, 100s, 4_cores, 0.8)});
  CHECK(result.energy.value == exactly(6080));
  CHECK(result.end == Time{40s});
}

TEST_CASE("an empty host costs nothing, and a task is late only past its deadline") {
  // Twice 10 s at 222 W.
  std::vector tasks{task(8_cores, 10s), task(8_cores, 10s)};
  tasks[0].deadline = Time{10s};
  tasks[1].arrival = Time{1h};
  tasks[1].deadline = Time{1h + 9s};
  const EpisodeResult result = run("none", tasks);
  CHECK(result.energy.value == exactly(4440));
  CHECK(result.end == Time{1h + 10s});
  CHECK(result.late == 1);
}

TEST_CASE("a task waits for room, and a service does not keep the episode going") {
  // The service keeps 2 cores busy, so the tasks run in turn: 20 s at u = 3/4 and 186.5 W.
  std::vector tasks{task(2_cores, 1s), task(4_cores, 10s), task(4_cores, 10s)};
  tasks[0].program.demand = std::make_shared<Demand>(1h, std::vector{2_cores});
  const EpisodeResult result = run("none", tasks);
  CHECK(result.energy.value == exactly(3730));
  CHECK(result.end == Time{20s});
  CHECK(result.finished == 2);
}

TEST_CASE("a policy learns of a task's threads only by measuring") {
  // Each gets 4 cores for a slot, and the first uses 1: 30 s at u = 5/8. It then keeps 1.06, which
  // leaves 6.94 for the other's 694 core-seconds: 100 s more.
  std::vector tasks{task(1_cores, 130s, 1_cores), task(1_cores, 814s)};
  tasks[0].spec.runtime = 814s;
  CHECK(run("water-fill", tasks).end == Time{130s});
}

}  // namespace
}  // namespace wattle::sim
