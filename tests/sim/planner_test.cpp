// The planner and break-even, on clusters small enough to follow by hand.

#include "coordinator/logic/planner/survey.hpp"
#include "sim/inputs/generator.hpp"
#include "tests/sim/cluster.hpp"

namespace wattle::sim {
namespace {

using test::contains;
using test::rigid;

struct Planned : test::PaperCluster {
  Planned() : PaperCluster(2) { settings.placement = "planner"; }
};

TEST_CASE_FIXTURE(Planned, "a job spends its slack on waiting for room, and no more than its slack") {
  add(0s, {rigid(10_cores, 300s)});
  WorkloadJob& second = add(100s, {rigid(4_cores, 300s)});

  second.deadline = Time{2h};
  CHECK(run().power_ons == 1);
  CHECK(contains(schedule, "330,0,1,start,4\n"));

  settings.slack_percent = 0;
  CHECK(run().power_ons == 2);

  settings.slack_percent = 100;
  second.deadline = Time{450s};
  const RunResult hurried = run();
  CHECK(hurried.power_ons == 2);
  CHECK(hurried.late == 0);
}

TEST_CASE("a shortlist on a large cluster costs little energy, and no deadline") {
  const auto run_on = [](std::size_t hosts) {
    test::PaperCluster cluster(hosts);
    cluster.settings.placement = "planner";
    Random random{1};
    for (int job = 0; job < 1500; ++job) {
      const Duration runtime = from_seconds(random.uniform(300, 1800));
      WorkloadJob& added =
          cluster.add(job * 2s, {rigid(to_cores(random.pick({{1, 3}, {2, 2}, {5, 1}})), runtime)});
      if (job % 2 == 0) added.deadline = added.arrival + 3 * runtime;
    }
    return cluster.run();
  };
  const RunResult weighed = run_on(coordinator::most_hosts_weighed);
  const RunResult shortlisted = run_on(coordinator::most_hosts_weighed + 1);
  CHECK(shortlisted.late == 0);
  CHECK(shortlisted.energy.total() < weighed.energy.total() * 1.05);
}

TEST_CASE_FIXTURE(Planned, "a job without a deadline waits no longer than placement.max_wait") {
  add(0s, {rigid(10_cores, 200s)});
  add(150s, {rigid(4_cores, 300s)});
  CHECK(run().power_ons == 1);
  CHECK(contains(schedule, "230,0,1,start,4\n"));

  SUBCASE("also if the room that it waits for never comes") {
    workload.jobs[0].tasks[0].program.runtime = 1h;
    run();
    CHECK(contains(schedule, "270,1,,on,\n300,1,1,start,4\n"));
  }
  SUBCASE("and not at all if that is too short to help") {
    settings.max_wait = 10s;
    run();
    CHECK(contains(schedule, "150,1,,on,\n180,1,1,start,4\n"));
  }
}

TEST_CASE_FIXTURE(Planned,
                  "estimates that have always been too high do not make the one that is right late") {
  for (int job = 0; job < 100; ++job) add(job * 10s, {rigid(1_cores, 10s)}).tasks[0].estimate = 1h;
  add(1100s, {rigid(7_cores, 10h)});
  add(1200s, {rigid(4_cores, 1h)}).deadline = Time{1200s + 2h};
  const RunResult result = run();
  CHECK(result.waits.longest > 50min);
  CHECK(result.late == 0);
}

TEST_CASE_FIXTURE(Planned,
                  "on a full cluster the earliest deadline goes first, unless another job is much older") {
  fleet.hosts.resize(1);
  settings.slack_percent = 0;
  add(0s, {rigid(10_cores, 2h)});
  add(1min, {rigid(3_cores, 1h)});
  add(100min, {rigid(3_cores, 1h)});
  add(101min, {rigid(3_cores, 1h)});
  add(102min, {rigid(3_cores, 10min)}).deadline = Time{135min};
  CHECK(run().late == 0);
  CHECK(contains(schedule, "7230,0,1,start,3\n"));
  CHECK(contains(schedule, "7230,0,2,start,3\n"));
  CHECK(contains(schedule, "7230,0,4,start,3\n"));
  CHECK(contains(schedule, "7830,0,3,start,3\n"));

  workload.jobs[4].deadline = Time{3h};
  CHECK(run().late == 1);
}

TEST_CASE_FIXTURE(Planned, "small jobs that have a day leave the gaps to a large one that is urgent") {
  fleet.hosts.resize(1);
  for (int job = 0; job < 20; ++job) add(0s, {rigid(2_cores, 600s + job * 37s)}).deadline = Time{24h};
  add(100s, {rigid(9_cores, 60s)}).deadline = Time{1500s};
  CHECK(run().late == 0);
}

TEST_CASE_FIXTURE(Planned, "an urgent job keeps its turn when a run that ends shows that it has some slack") {
  fleet.hosts.resize(1);
  for (int job = 0; job < 3; ++job) add(0s, {rigid(10_cores, 600s)});
  add(100s, {rigid(10_cores, 60s)}).deadline = Time{1000s};
  CHECK(run().late == 0);
}

TEST_CASE_FIXTURE(Planned, "no cores stand idle for a blocked job whose deadline is far off") {
  fleet.hosts.resize(1);
  add(0s, {rigid(6_cores, 10h)});
  WorkloadJob& blocked = add(100s, {rigid(8_cores, 1h)});
  blocked.deadline = Time{20h};
  blocked.tasks[0].estimate.reset();
  add(200s, {rigid(2_cores, 60s)}).deadline = Time{1000h};
  run();
  CHECK(contains(schedule, "200,0,2,start,2\n"));
}

TEST_CASE_FIXTURE(Planned, "a long job that fills a host does not wait beside a short one") {
  add(0s, {rigid(2_cores, 10h)});
  add(100s, {rigid(10_cores, 24h)}).deadline = Time{100h};
  run();
  CHECK(contains(schedule, "130,1,1,start,10\n"));
}

TEST_CASE_FIXTURE(Planned, "the host that does the most work for a joule is woken first") {
  HostType frugal = fleet.types[0];
  frugal.power.curve.idle = Watts{50};
  fleet.types.push_back(frugal);
  fleet.hosts[1].type = 1;
  add(0s, {rigid(8_cores, 300s)});
  CHECK(run().power_ons == 1);
  CHECK(contains(schedule, "30,1,0,start,8\n"));
}

TEST_CASE("a task moves only if its host's going off pays for the move, and its deadline holds") {
  test::PaperCluster cluster(2);
  cluster.settings.migration = "planner";
  cluster.add(0s, {rigid(8_cores, 600s), rigid(2_cores, 5h)});
  WorkloadJob& alone = cluster.add(1s, {rigid(1_cores, 2h)});
  alone.movable = true;
  const RunResult moved = cluster.run();
  CHECK(moved.moves == 1);

  SUBCASE("which saves energy") {
    cluster.settings.migration = "none";
    CHECK(moved.energy.total() < cluster.run().energy.total());
  }
  SUBCASE("not shortly before its end") {
    alone.tasks[0].estimate = alone.tasks[0].program.runtime = 900s;
    CHECK(cluster.run().moves == 0);
  }
  SUBCASE("not without the slack for it") {
    alone.deadline = Time{2h + 1min};
    const RunResult kept = cluster.run();
    CHECK(kept.moves == 0);
    CHECK(kept.late == 0);
  }
}

TEST_CASE("break-even keeps an empty host on for the price of a cycle, unless it knows better") {
  test::PaperCluster cluster(1);
  cluster.settings.idle = "break-even";
  WorkloadJob& job = cluster.add(0s, {rigid(5_cores, 100s)});
  const auto idle_seconds = [&] { return cluster.run().energy.idle.value / 100; };

  SUBCASE("a boot of 30 s at one and a half times the idle draw, and a shutdown") {
    cluster.settings.learns = false;
    CHECK(idle_seconds() == doctest::Approx(75));
  }
  SUBCASE("no time at all where jobs are rare") { CHECK(idle_seconds() == doctest::Approx(0)); }
  SUBCASE("half an hour from an urgent job that no other host could take") {
    job.deadline = Time{5min};
    CHECK(idle_seconds() == doctest::Approx(1800 - 130));
    cluster.fleet.hosts.resize(2);
    CHECK(idle_seconds() == doctest::Approx(75));
  }
}

TEST_CASE("break-even stays on for the rush that came at this time yesterday") {
  test::PaperCluster cluster(1);
  cluster.settings.idle = "break-even";
  const auto rush_at = [&](Duration start) {
    for (int job = 0; job < 60; ++job) cluster.add(start + job * 10s, {rigid(1_cores, 20s)});
  };
  rush_at(9h + 1min);
  cluster.add(32h, {rigid(1_cores, 1h - 100s)});
  rush_at(33h + 1min);
  CHECK(cluster.run().power_ons == 2);
  cluster.settings.learns = false;
  CHECK(cluster.run().power_ons == 3);
}

struct Generated : test::PaperCluster {
  explicit Generated(const Recipe& recipe) : PaperCluster(0) {
    Scenario scenario = generate(recipe);
    workload = std::move(scenario.workload);
    fleet = std::move(scenario.fleet);
    settings = {};
  }
};

TEST_CASE("on the published workload the defaults come within 2% of the least energy") {
  // The second begins with large sets of linked tasks, while few hosts are on.
  for (const std::uint64_t seed : {7, 14}) {
    Generated cluster({.kind = WorkloadKind::small, .seed = seed});
    const RunResult result = cluster.run();
    // A full host draws 336 W for 68 cores, and no emptier one does better.
    CHECK(result.energy.total().value < 1.02 * result.work.value * 336 / 68);
    CHECK(result.late == 0);
    CHECK(result.rejected == 0);
  }
}

TEST_CASE("wrong or missing estimates cost the planner neither deadlines nor its lead") {
  for (const double factor : {1.0, 0.2, 5.0, 0.0}) {
    CAPTURE(factor);
    Generated cluster({.kind = WorkloadKind::realistic, .seed = 7, .jobs = 300, .hosts = 28, .span = 6h});
    cluster.settings.scaling = "water-fill";
    for (WorkloadJob& job : cluster.workload.jobs) {
      for (WorkloadTask& task : job.tasks)
        task.estimate =
            factor > 0 ? std::optional(from_seconds(to_seconds(*task.estimate) * factor)) : std::nullopt;
    }
    const RunResult planned = cluster.run();
    CHECK(planned.rejected == 0);
    CHECK(planned.late * 200 <= planned.tasks);
    cluster.settings.placement = cluster.settings.migration = "elastic";
    CHECK(planned.energy.total() < cluster.run().energy.total());
  }
}

}  // namespace
}  // namespace wattle::sim
