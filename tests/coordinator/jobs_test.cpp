#include "coordinator/logic/explain.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

JobSpec linked(TaskSpec first, TaskSpec second, std::int64_t traffic = 10) {
  first.name = "front-end";
  second.name = "cache";
  JobSpec job = job_of({std::move(first), std::move(second)});
  job.links = {{0, 1, BitsPerSecond{traffic}}};
  return job;
}

TEST_CASE("a job that fits an awake host starts at once, and leaves nothing behind") {
  Rig rig;
  Node& node = rig.add_host();
  const JobId id = rig.submit(job_of({task(2_cores, 1min)}));
  CHECK(rig.run_until([&] { return node.running() == 1; }, 200ms));
  rig.run_for(2min);
  CHECK(rig.state_of(id) == TaskState::done);
  CHECK(exit_code_of(rig.stored(id)) == 0);
  CHECK(node.containers.empty());
  CHECK(node.saved.empty());
  CHECK(rig.logic().cluster().jobs.empty());
  CHECK(rig.host(node).claimed == Resources{});
}

TEST_CASE("no host hears of a task before the store does") {
  Rig rig;
  Node& node = rig.add_host();
  rig.run_for(1s);
  rig.write_time = 20s;
  must(rig.logic().submit(job_of({task(1_cores, 1min)}), {}, "", rig.now));
  rig.run_for(19s);
  CHECK(node.containers.empty());
  rig.run_for(2s);
  CHECK(node.containers.size() == 1);
}

TEST_CASE("a job that could never fit is refused with the reason, and one that fits later waits") {
  Rig rig;
  rig.add_host(8_cores, 8_GiB);
  const auto refusal = [&](JobSpec job) { return rig.refusal_of(std::move(job)); };
  CHECK(contains(refusal(job_of({task(9_cores, 1min)})), "the most on offer is 8 cores"));
  CHECK(contains(refusal(job_of({task(1_cores, 1min, 9_GiB)})), "can never run"));
  CHECK(contains(refusal(linked(task(5_cores, 1min), task(5_cores, 1min))), "they start together"));
  TaskSpec picky = task(1_cores, 1min);
  picky.host_labels = {{"gpu", "yes"}};
  CHECK(contains(refusal(job_of({picky})), "no host has the labels gpu=yes"));
  JobSpec overdue = job_of({task(1_cores, 1min)});
  overdue.due_at = rig.now - 1s;
  CHECK(contains(refusal(overdue), "has passed"));

  const JobId array = rig.submit(job_of({task(5_cores, 5min), task(5_cores, 5min)}));
  rig.run_for(1min);
  CHECK(rig.stored(array).tasks[1].record.state == TaskState::queued);
  CHECK(rig.run_until([&] { return rig.state_of(array) == TaskState::done; }));
}

TEST_CASE("a task goes only to a host that allows what it needs") {
  Rig rig;
  rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.allowed.users = {{"render"}}; });
  rig.add_host();
  Node& storage =
      rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.allowed.mounts = {"/srv/data/"}; });
  rig.submit(job_of({task(1_cores, 1h)}));
  TaskSpec reader = task(1_cores, 1h);
  reader.mounts = {{"/srv/data/set", "/in"}};
  rig.submit(job_of({reader}));
  rig.run_for(1s);
  CHECK(rig.nodes[0].running() == 0);
  CHECK(storage.running() == 1);

  reader.mounts = {{"/srv/database", "/in"}};
  CHECK(contains(describe(rig.logic().submit(job_of({reader}), {}, "", rig.now).error()),
                 "forbids the mount /srv/database"));
}

TEST_CASE("a job submitted before any host has joined waits for one") {
  Rig rig;
  const JobId id = rig.submit(job_of({task(1_cores, 1s)}));
  rig.run_for(1h);
  CHECK(contains(rig.explain(id), "no host has joined"));
  rig.add_host();
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
}

TEST_CASE("a job is rejected only if it asks for that, and only after waiting a slot") {
  Rig rig;
  rig.add_host();
  rig.submit(job_of({task(8_cores, 10min)}));
  JobSpec impatient = job_of({task(1_cores, 1min)});
  impatient.on_full = OnFull::reject;
  const JobId rejected = rig.submit(impatient);
  const JobId patient = rig.submit(job_of({task(1_cores, 1min)}));
  rig.run_for(29s);
  CHECK(rig.state_of(rejected) == TaskState::queued);
  rig.run_for(2s);
  CHECK(rig.state_of(rejected) == TaskState::rejected);
  CHECK(exit_code_of(rig.stored(rejected)) == 125);
  CHECK(rig.explain(patient) == "no room (1 host lacks free cores)");
  CHECK(rig.run_until([&] { return rig.state_of(patient) == TaskState::done; }));
}

TEST_CASE("a failing task runs once, and once more for each retry") {
  Rig rig;
  rig.add_host();
  TaskSpec retried = task(1_cores, 1s, 1_GiB, "false");
  retried.retries = 2;
  const JobId id = rig.submit(job_of({task(1_cores, 1s, 1_GiB, "false"), retried}));
  rig.run_for(10min);
  CHECK(rig.state_of(id) == TaskState::failed);
  CHECK(exit_code_of(rig.stored(id)) == 1);
  CHECK(rig.starts[{id, 0}] == 1);
  CHECK(rig.starts[{id, 1}] == 3);
}

TEST_CASE("a drain never finishes if a service cannot move, but waits for any other task") {
  Rig rig;
  const Node& node = rig.add_host();
  JobSpec job = job_of({task(1_cores, 1h)});
  SUBCASE("a batch job") {}
  SUBCASE("a service") { job.kind = JobKind::service; }
  rig.submit(job);
  rig.run_for(1min);
  const auto why = [&] { return why_never_empty(rig.logic().cluster(), rig.host(node), rig.now); };
  CHECK(why().empty());
  must(rig.operate().drain(node.id));
  CHECK(why() ==
        (job.kind == JobKind::service
             ? "it cannot be emptied, since job 1 (test) is a service and stays: its job allows no moves"
             : ""));
}

TEST_CASE("a service is started again with growing pauses, until it is cancelled") {
  Rig rig;
  Node& node = rig.add_host();
  JobSpec service = job_of({task(1_cores, 1s)});
  service.kind = JobKind::service;
  const JobId id = rig.submit(service);
  rig.run_for(1h);
  // 1, 2, 4 … 256 s, and then every 5 minutes.
  CHECK(rig.starts[{id, 0}] == 20);
  rig.logic().cancel(id, "owner", rig.now);
  rig.run_for(10min);
  CHECK(rig.state_of(id) == TaskState::cancelled);
  CHECK(node.containers.empty());
}

TEST_CASE("a task is stopped at its time limit") {
  Rig rig;
  rig.add_host();
  TaskSpec endless = task(1_cores, 10h);
  endless.time_limit = 1min;
  const JobId id = rig.submit(job_of({endless}));
  rig.run_for(59s);
  CHECK(rig.state_of(id) == TaskState::running);
  rig.run_for(2s);
  CHECK(rig.explain(id) == "it was stopped at its time limit");
}

TEST_CASE("cancelling works at every moment of a task's life") {
  for (const Duration wait : {0ms, 1ms, 6ms, 20ms, 58ms, 63ms, 100ms, 5000ms}) {
    CAPTURE(wait.count());
    Rig rig;
    Node& node = rig.add_host();
    const JobId id =
        must(rig.logic().submit(job_of({task(5_cores, 1h), task(5_cores, 1h)}), {}, "", rig.now));
    if (wait > 0ms) rig.run_for(wait);
    rig.logic().cancel(id, "owner", rig.now);
    rig.run_for(5s);
    CHECK(rig.state_of(id) == TaskState::cancelled);
    CHECK(rig.starts[{id, 1}] == 0);
    CHECK(node.containers.empty());
    CHECK(rig.host(node).empty());
  }
}

TEST_CASE("linked tasks start together, and know each other's hosts") {
  Rig rig;
  Node& first = rig.add_host();
  Node& second = rig.add_host();
  const JobId id = rig.submit(linked(task(6_cores, 5min), task(6_cores, 5min, 1_GiB, "slow")));
  rig.run_for(50s);
  CHECK(first.containers.size() == 1);
  CHECK(rig.starts.empty());
  CHECK(contains(rig.explain(id), "waits for its linked tasks"));
  rig.run_for(15s);
  REQUIRE(first.running() + second.running() == 2);
  const faults::Container& front = first.containers.begin()->second;
  const faults::Container& cache = second.containers.begin()->second;
  CHECK(std::chrono::abs(*front.sighting.started - *cache.sighting.started) < 20ms);
  CHECK(front.assignment.env.at("WATTLE_HOSTS_CACHE") == "h1.example");
  CHECK(cache.assignment.env.at("WATTLE_HOSTS_FRONT_END") == "h0.example");
  CHECK(rig.host(first).claimed.bandwidth == BitsPerSecond{10});
}

TEST_CASE("if one linked task cannot be prepared, none starts") {
  Rig rig;
  Node& node = rig.add_host();
  const JobId id = rig.submit(linked(task(1_cores, 5min), task(1_cores, 5min, 1_GiB, "missing")));
  rig.run_for(1min);
  CHECK(rig.explain(id) == "cache: it did not start on h0: no such image");
  CHECK(exit_code_of(rig.stored(id)) == 125);
  CHECK(rig.starts.empty());
  CHECK(node.containers.empty());
}

TEST_CASE("the copies of a task are told apart, and do not share a published port") {
  Rig rig;
  Node& first = rig.add_host();
  Node& second = rig.add_host();
  TaskSpec web = task(1_cores, 5min);
  web.count = 3;
  web.ports = {{8080, 80}};
  rig.submit(job_of({web}));
  rig.run_for(1min);
  REQUIRE(first.running() == 1);
  REQUIRE(second.running() == 1);
  CHECK(first.containers.begin()->second.assignment.env.at("WATTLE_INDEX") == "0");
  CHECK(second.containers.begin()->second.assignment.env.at("WATTLE_INDEX") == "1");
}

TEST_CASE("huge tasks reach their host a few at a time, even if they are linked") {
  Rig rig;
  Node& node = rig.add_host();
  JobSpec job = job_of({task(0.1_cores, 1h, 8_MiB)});
  job.tasks[0].count = 40;
  job.tasks[0].env = {{"LARGE", std::string(900'000, 'x')}};
  job.links = {{0, 0, {}}};
  rig.submit(job);
  rig.run_for(10s);
  CHECK(node.running() == 40);
  CHECK(rig.most_assignments_sent == 5);
}

TEST_CASE("a setting is checked, stored, and reaches the agents") {
  Rig rig;
  const auto refusal = [&](std::string_view key, std::string_view value) {
    return describe(rig.logic().set(key, value, "operator", rig.now).error());
  };
  CHECK(contains(refusal("power.idle_tim", "1m"), "did you mean power.idle_time?"));
  CHECK(contains(refusal("slot", "0s"), "out of range"));
  CHECK(contains(refusal("scaling", "magic"), "qmix"));
  CHECK(contains(refusal("power.max_booting", "-1"), "whole number"));
  rig.set("migration.overload", "60");
  CHECK(contains(refusal("migration.underload", "70"), "must be below migration.overload (60)"));
  CHECK(contains(refusal("migration.overload", "30"), "migration.underload (30) must be below"));
  CHECK(rig.logic().cluster().settings.overload_percent == 60);
  Node& node = rig.add_host();
  rig.set("hosts.heartbeat", "1s");
  rig.run_for(1s);
  CHECK(node.agent->next_wakeup() <= rig.now + 1s);
  rig.kill_coordinator();
  rig.start_coordinator();
  CHECK(rig.logic().cluster().settings.heartbeat == 1s);
}

}  // namespace
}  // namespace wattle::test
