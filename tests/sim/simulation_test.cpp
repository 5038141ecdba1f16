#include <numeric>

#include "tests/sim/cluster.hpp"

namespace wattle::sim {
namespace {

using test::contains;
using test::PaperCluster;
using test::rigid;

doctest::Approx joules(double value) { return doctest::Approx(value).epsilon(1e-7); }

TEST_CASE("one task costs a boot, its run and a shutdown") {
  PaperCluster cluster(2);
  cluster.add(0s, {rigid(5_cores, 100s, 5_GiB)});
  const RunResult result = cluster.run();
  CHECK(result.energy.working.value == joules(100 * (100 + 40 + 10 + 10)));
  CHECK(result.energy.switching.value == joules(1500 + 200));
  CHECK(result.energy.total().value == joules(17'700));
  CHECK(result.span == 130s);
  CHECK(result.waits == Waits{30s, 30s, 30s});
  CHECK(cluster.schedule ==
        "time,host,task,event,cores\n0,0,,on,\n30,0,0,start,5\n130,0,0,finish,\n130,0,,off,\n");

  SUBCASE("and the standby draw of hosts that are off") {
    cluster.fleet.types[0].off = Watts{7};
    CHECK(cluster.run().energy.off.value == joules(7 * 130));
    CHECK(cluster.run().resting_power == Watts{14});
  }
  SUBCASE("or by the 11 points of a SPECpower curve") {
    cluster.fleet.types[0].power = PowerModel::from_measurements(
        {{{50}, {70}, {85}, {95}, {100}, {110}, {130}, {135}, {140}, {145}, {150}}});
    cluster.workload.jobs[0].tasks[0] = rigid(5.5_cores, 100s);
    CHECK(cluster.run().energy.working.value == joules(100 * 120));
  }
}

TEST_CASE("a GPU serves one task at a time, and draws its power while it does") {
  PaperCluster cluster(2);
  HostType& with_gpus = cluster.fleet.types.emplace_back(cluster.fleet.types[0]);
  with_gpus.capacity.gpus = 3;
  with_gpus.gpus_in_outside_use = 1;
  cluster.fleet.hosts[0].type = 1;
  WorkloadTask task = rigid(1_cores, 100s);
  task.count = 3;
  cluster.add(0s, {task});
  CHECK(cluster.run().power_ons == 1);
  CHECK(contains(cluster.schedule, "0,1,,on"));

  cluster.workload.jobs[0].tasks[0].program.gpus = 1;
  const RunResult unpowered = cluster.run();
  CHECK(unpowered.span == 230s);
  CHECK(unpowered.power_ons == 1);
  with_gpus.power.busy_gpu = Watts{250};
  CHECK(cluster.run().energy.working.value == joules(unpowered.energy.working.value + 3 * 100 * 250));
}

TEST_CASE("the curve fitted to measurements of a parabola is that parabola") {
  const PowerCurve curve{.idle{60}, .cpu{150}, .cpu_squared{-40}};
  std::array<Watts, 11> watts;
  for (std::size_t step = 0; step < watts.size(); ++step)
    watts.at(step) = curve.at(static_cast<double>(step) / 10);
  const PowerModel model = PowerModel::from_measurements(watts);
  CHECK(model.curve.cpu.value == doctest::Approx(150));
  CHECK(model.curve.cpu_squared.value == doctest::Approx(-40));
  CHECK(model.at(1).value == doctest::Approx(170));
}

TEST_CASE("each idle policy pays its own price for a lull") {
  PaperCluster cluster(1);
  cluster.add(0s, {rigid(10_cores, 100s, 10_GiB)});
  cluster.add(1000s, {rigid(10_cores, 100s, 10_GiB)});
  const double work = 2 * 100 * 240;
  const auto energy_with = [&](const char* idle) {
    cluster.settings.idle = idle;
    return cluster.run().energy.total().value;
  };
  CHECK(energy_with("off") == joules(work + 2 * (1500 + 200)));
  CHECK(energy_with("sleep") == joules(work + 1500 + 900 + (1000 - 139) * 60 + 600 + 900));
  CHECK(contains(cluster.schedule, "130,0,,sleep,\n1000,0,,on,\n1006,0,1,start,10\n"));
  CHECK(energy_with("stay-on") == joules(work + 1500 + 870 * 100));
  CHECK(energy_with("off-after") == joules(work + 2 * (1500 + 300 * 100 + 200)));
  cluster.settings.idle_time = 30min;
  CHECK(energy_with("off-after") == joules(work + 1500 + (870 + 1800) * 100 + 200));
  cluster.settings.min_on = 10min;
  CHECK(energy_with("off") == joules(work + 2 * (1500 + 500 * 100 + 200)));
}

TEST_CASE("a fleet that stays on boots all at once, and one that does not only as many as the rail allows") {
  PaperCluster cluster(4);
  cluster.settings.max_booting = 1;
  for (int job = 0; job < 3; ++job) cluster.add(0s, {rigid(10_cores, 1h)});
  CHECK(cluster.run().waits.longest == 90s);
  CHECK(cluster.run().power_ons == 3);
  cluster.settings.idle = "stay-on";
  CHECK(cluster.run().waits.longest == 30s);
  CHECK(cluster.run().power_ons == 4);
}

TEST_CASE("a cluster that begins warm starts work at once, and pays for its idle hosts until they go off") {
  PaperCluster cluster(2);
  cluster.workload.begins_warm = true;
  cluster.settings.idle = "off-after";
  cluster.add(0s, {rigid(10_cores, 1000s, 10_GiB)});
  const RunResult result = cluster.run();
  CHECK(result.waits.longest == 0s);
  CHECK(result.energy.total().value == joules(1000 * 240 + 2 * (300 * 100 + 200)));
}

TEST_CASE("by default a fifth of a large fleet boots at once") {
  PaperCluster cluster(100);
  for (int job = 0; job < 60; ++job) cluster.add(0s, {rigid(10_cores, 1h)});
  CHECK(cluster.run().waits.longest == 90s);
}

TEST_CASE("extra cores speed a task up by Amdahl's law, as far as it can use them") {
  PaperCluster cluster(1);
  cluster.settings.scaling = "uncapped";
  WorkloadTask task = rigid(1_cores, 1000s, 5_GiB);
  task.program = {.runtime = 1000s, .max_cores = 4_cores, .parallel = 0.8};
  cluster.add(0s, {task});
  const RunResult result = cluster.run();
  CHECK(contains(cluster.schedule, "30,0,0,scale,4\n430,0,0,finish,\n"));
  CHECK(result.energy.working.value == joules(400 * (100 + 32 + 6.4 + 10)));
  CHECK(result.span == 1000s);
}

TEST_CASE("a link loads both hosts for as long as both of its tasks run") {
  PaperCluster cluster(2);
  cluster.add(0s, {rigid(10_cores, 100s, 10_GiB), rigid(10_cores, 300s, 10_GiB)}).links = {
      {0, 1, BitsPerSecond{50}}};
  CHECK(cluster.run().energy.working.value == joules(400 * 240 + 2 * 100 * 5));
  CHECK(contains(cluster.schedule, "60,0,0,start,10\n60,1,1,start,10\n"));

  cluster.fleet.hosts = {{.networks = "east"}, {.networks = "west"}};
  const RunResult apart = cluster.run();
  CHECK(apart.rejected == 2);
  CHECK(apart.unplaceable.at("its job would not fit even if the fleet were empty") == 2);
}

TEST_CASE("on a full fleet a job waits and is late, or is rejected if it asks for that") {
  PaperCluster cluster(1);
  cluster.add(0s, {rigid(10_cores, 1000s)}).deadline = Time{1030s};
  WorkloadJob& second = cluster.add(10s, {rigid(2_cores, 100s)});
  second.deadline = Time{500s};
  RunResult result = cluster.run();
  CHECK(result.late == 1);
  CHECK(result.rejected == 0);
  CHECK(result.waits.mean == 525s);

  second.on_full = OnFull::reject;
  result = cluster.run();
  CHECK(result.late == 0);
  CHECK(result.rejected == 1);
  CHECK(result.rejected_work.value == 200);
  CHECK(result.unplaceable.empty());
}

TEST_CASE("a long queue is served in order, and a small job may pass one that does not fit") {
  PaperCluster cluster(1);
  for (int job = 0; job < 300; ++job) cluster.add(0s, {rigid(job % 100 == 99 ? 2_cores : 4_cores, 100s)});
  const RunResult result = cluster.run();
  CHECK(result.span == 30s + 149 * 100s);
  CHECK(contains(cluster.schedule, "130,0,2,start,4\n130,0,3,start,4\n130,0,199,start,2\n"));
  CHECK(contains(cluster.schedule, "14830,0,298,start,4\n"));
}

class NeverPlaces final : public coordinator::PlacementPolicy {
  coordinator::Proposal place(const coordinator::PlacementView& view,
                              const coordinator::Unit& /*unit*/) override {
    return {.offer_again = view.now + 1min};
  }
};

TEST_CASE("a policy that waits for ever does not hang the run") {
  PaperCluster cluster(1);
  cluster.add(0s, {rigid(1_cores, 100s)});
  const RunResult result = cluster.run(std::make_unique<NeverPlaces>());
  CHECK(result.unplaceable.at("the placement policy never gave it a host") == 1);
  CHECK(result.energy.total() == Joules{});
}

TEST_CASE("a service draws what its demand asks, and is given relief when that passes its request") {
  PaperCluster cluster(1);
  WorkloadTask task{.cores = 2_cores, .memory = 5_GiB, .program = {.runtime = 20min, .max_cores = 4_cores}};
  task.program.demand = std::make_shared<Demand>(Demand{.step = 10min, .levels = {1_cores, 4_cores}});
  cluster.add(0s, {task}).kind = JobKind::service;
  RunResult result = cluster.run();
  CHECK(result.energy.working.value == joules(600 * (110 + 8 + 0.4) + 600 * (110 + 16 + 1.6)));
  CHECK(*result.unmet_demand == doctest::Approx(2.0 / 5));
  CHECK(result.power_offs == 1);

  cluster.settings.scaling = "water-fill";
  result = cluster.run();
  CHECK(contains(cluster.schedule, "631,0,0,scale,4\n"));
  CHECK(*result.unmet_demand == doctest::Approx(2.0 / 3000));
}

TEST_CASE("what a task really does reaches no policy before it shows") {
  PaperCluster cluster(2);
  cluster.settings = {.scaling = "qmix"};
  for (const Duration runtime : {20min, 40min, 50min}) {
    WorkloadTask task = rigid(2_cores, runtime);
    task.program.max_cores = 10_cores;
    cluster.add(0s, {task});
  }
  cluster.run();
  const std::string before = cluster.schedule.substr(0, cluster.schedule.find("finish"));
  for (WorkloadJob& job : cluster.workload.jobs) job.tasks[0].program.runtime *= 3;
  cluster.run();
  const std::size_t last_row = before.rfind('\n');
  CHECK(contains(before, "scale"));
  CHECK(cluster.schedule.substr(0, last_row) == before.substr(0, last_row));
}

TEST_CASE("a seed fixes every byte, and the timeline adds up") {
  PaperCluster cluster(6);
  cluster.settings = {.placement = "random", .scaling = "q-threshold", .idle = "stay-on"};
  Random random{7};
  for (int job = 0; job < 200; ++job) {
    WorkloadTask task = rigid(to_cores(random.uniform(0.5, 4)), from_seconds(random.uniform(60, 3000)));
    task.program.max_cores = 8_cores;
    cluster.add(job * 100s, {task}).movable = true;
  }
  const RunResult result = cluster.run();
  const std::string schedule = cluster.schedule;
  CHECK(cluster.run() == result);
  CHECK(cluster.schedule == schedule);
  cluster.seed = 2;
  CHECK(cluster.run() != result);

  Joules drawn;
  Duration left = result.span;
  for (const Moment& moment : result.timeline.moments) {
    CHECK(moment.working + moment.idle + moment.switching + moment.asleep + moment.off == doctest::Approx(6));
    drawn += moment.power * std::min(left, result.timeline.step);
    left -= result.timeline.step;
  }
  CHECK(drawn.value == joules(result.energy.total().value));
}

}  // namespace
}  // namespace wattle::sim
