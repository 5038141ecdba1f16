// Who goes first, and what caps allow.

#include "coordinator/logic/placement/policy.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

const Owner ada{1001, "ada", {100}};
const Owner ben{1002, "ben", {100}};
const Owner cy{1003, "cy", {200}};

JobSpec copies(std::uint32_t count, Cores cores, Duration runtime) {
  TaskSpec each = task(cores, runtime, 100_MiB);
  each.count = count;
  return job_of({each});
}

Cores held_by(Rig& rig, const Owner& user) {
  return rig.logic().cluster().accounts.of_user(user.uid).resources.cores;
}

bool starts(Rig& rig, JobId job, Duration limit) {
  return rig.run_until([&] { return rig.starts.contains({job, 0}); }, limit);
}

TEST_CASE("under every policy, one who floods the queue does not starve another") {
  for (const std::string_view policy : placement_policy_names()) {
    CAPTURE(policy);
    Rig rig;
    rig.set("placement", policy);
    rig.add_host();
    rig.submit(copies(300, 1_cores, 5min), ada);
    rig.run_for(7min);
    const JobId late = rig.submit(copies(1, 1_cores, 5min), ben);
    CHECK(starts(rig, late, 8min));
  }
}

TEST_CASE("two who keep the queue full get equal shares") {
  Rig rig;
  rig.add_host();
  rig.submit(copies(400, 1_cores, 7min), ada);
  rig.submit(copies(400, 1_cores, 3min), ben);
  rig.run_for(15min);
  for (int look = 0; look < 10; ++look) {
    rig.run_for(6min + 7s);
    CHECK(held_by(rig, ada) >= 3_cores);
    CHECK(held_by(rig, ben) >= 3_cores);
  }
}

TEST_CASE("past use counts across a restart, and priority outranks it") {
  Rig rig;
  rig.set("placement", "first-fit");
  rig.add_host();
  rig.submit(copies(1, 8_cores, 3h), ada);
  rig.run_for(3h + 1min);
  rig.submit(copies(1, 8_cores, 10min), cy);
  JobSpec second = copies(1, 8_cores, 10min);
  bool is_urgent = false;
  SUBCASE("at the same priority") {}
  SUBCASE("at a higher one") { is_urgent = true; }
  JobSpec first = second;
  first.priority = is_urgent ? 1 : 0;
  const JobId adas = rig.submit(first, ada);
  const JobId bens = rig.submit(second, ben);
  rig.kill_coordinator();
  rig.start_coordinator();
  rig.run_for(1min);
  CHECK(contains(rig.explain(is_urgent ? bens : adas), "1 other user(s) go first"));
  rig.run_for(10min);
  CHECK(rig.state_of(is_urgent ? adas : bens) == TaskState::running);
  CHECK(rig.state_of(is_urgent ? bens : adas) == TaskState::queued);
}

TEST_CASE("under every policy, small jobs fill the gaps but never starve a large one") {
  for (const std::string_view policy : placement_policy_names()) {
    for (const Owner& owner : {ada, ben}) {
      CAPTURE(policy);
      CAPTURE(owner.name);
      Rig rig;
      rig.set("placement", policy);
      rig.add_host();
      for (int minutes = 11; minutes < 15; ++minutes) rig.submit(copies(1, 1_cores, 1min * minutes), ada);
      rig.run_for(3min);
      const JobId large = rig.submit(copies(1, 8_cores, 10min), owner);
      for (int round = 0; round < 30 && !rig.starts.contains({large, 0}); ++round) {
        rig.submit(copies(2, 1_cores, 13min), ada);
        rig.run_for(3min);
      }
      REQUIRE(rig.starts.contains({large, 0}));
      CHECK(*rig.stored(large).tasks[0].record.started - rig.stored(large).record.submitted < 50min);
    }
  }
}

TEST_CASE("room that is kept takes only work that ends in time") {
  Rig rig;
  rig.set("placement", "first-fit");
  rig.set("queue.patience", "1m");
  rig.add_host();
  rig.submit(copies(1, 4_cores, 1h), cy);
  const JobId large = rig.submit(copies(1, 8_cores, 10min), ben);
  rig.run_for(2min);
  rig.submit(copies(1, 1_cores, 1min), ada);
  rig.run_for(2min);
  CHECK(contains(rig.explain(large), "room is being kept for it on h0"));

  const JobId too_long = rig.submit(copies(1, 1_cores, 2h), ada);
  const JobId brief = rig.submit(copies(1, 1_cores, 20min), ada);
  CHECK(starts(rig, brief, 1min));
  CHECK(contains(rig.explain(too_long), "keeps its room for a job that has waited longer"));
  CHECK(starts(rig, large, 57min));
  CHECK(starts(rig, too_long, 11min));
}

TEST_CASE("a cap holds at every moment, is named, and wakes no host") {
  Rig rig;
  rig.add_host();
  const Node& spare = rig.add_switched_host();
  REQUIRE(rig.reaches(spare, PowerState::off));
  rig.logic().set_caps(
      {{.cores = 3_cores}, {.over = Cap::Over::group, .name = "students", .id = 100, .cores = 5_cores}});
  CHECK(
      contains(rig.refusal_of(copies(1, 4_cores, 1min), ada), "passes the cap of 3 core(s) on the user ada"));

  const JobId adas = rig.submit(copies(12, 1_cores, 10min), ada);
  rig.run_for(3min);
  const JobId more = rig.submit(copies(1, 1_cores, 10min), ada);
  const JobId bens = rig.submit(copies(1, 3_cores, 10min), ben);
  rig.run_for(3min);
  CHECK(contains(rig.explain(more), "the cap of 3 core(s) on the user ada: 3 core(s) in use"));
  CHECK(contains(rig.explain(bens), "the cap of 5 core(s) on the group students"));
  CHECK(starts(rig, rig.submit(copies(1, 3_cores, 1min), cy), 3min));

  const auto all_done = [&] {
    REQUIRE(held_by(rig, ada) <= 3_cores);
    REQUIRE(held_by(rig, ada) + held_by(rig, ben) <= 5_cores);
    return std::ranges::all_of(std::array{adas, more, bens},
                               [&](JobId id) { return rig.disk.jobs.at(id).ended.has_value(); });
  };
  CHECK(rig.run_until(all_done, 2h));
  CHECK(rig.stored(bens).record.ended < rig.stored(adas).record.ended);
  CHECK(spare.switch_ons == 0);
}

TEST_CASE("raising a cap lets what waits under it start") {
  Rig rig;
  rig.set("placement", "first-fit");
  const Node& node = rig.add_host();
  rig.logic().set_caps({{.tasks = 1}});
  rig.submit(copies(4, 1_cores, 1h), ada);
  rig.run_for(1min);
  CHECK(node.running() == 1);
  rig.logic().set_caps({{.tasks = 1}, {.over = Cap::Over::user, .name = "ada", .id = ada.uid, .tasks = 3}});
  rig.run_for(1s);
  CHECK(node.running() == 3);
}

}  // namespace
}  // namespace wattle::test
