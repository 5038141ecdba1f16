// Which moves are begun, whatever policy wants them.

#include "coordinator/logic/migration/cost.hpp"
#include "tests/coordinator/moving.hpp"

namespace wattle::test {
namespace {

TEST_CASE_FIXTURE(Moving, "a plan takes no move that its owner, the target or the network rules out") {
  TaskSpec listening = movable(1_cores);
  listening.ports = {{.host = 8000, .container = 80}};
  JobSpec linked = job_of({movable(1_cores), movable(1_cores), movable(1_cores)});
  linked.links = {{0, 1, BitsPerSecond{60}}, {0, 2, BitsPerSecond{60}}};
  start(linked);
  start(job_of({movable(3_cores), task(1_cores, 1h), listening}));
  start(job_of({task(5_cores, 1h)}));

  MovePlan plan(logic().cluster(), now);
  const std::vector<Movable> tasks = plan.movable(host(nodes[0]));
  REQUIRE(tasks.size() == 4);
  CHECK_FALSE(plan.can_be_emptied(host(nodes[0])));
  CHECK(plan.misfit(tasks[0], host(nodes[0])) == Misfit::closed);
  CHECK(plan.misfit(tasks[0], host(nodes[1])) == Misfit::bandwidth);
  CHECK(plan.misfit(tasks[1], host(nodes[2])) == Misfit::unreachable);

  REQUIRE(plan.add(tasks[1], host(nodes[1]), ""));
  CHECK(plan.load(host(nodes[1])) == Resources{6_cores, 2_GiB, BitsPerSecond{60}});
  CHECK(plan.misfit(tasks[1], host(nodes[1])) == Misfit::closed);
  CHECK(plan.misfit(tasks[2], host(nodes[1])) == Misfit::bandwidth);
  CHECK_FALSE(plan.add(tasks[3], host(nodes[1]), ""));
  plan.keep_first(0);
  CHECK(plan.load(host(nodes[1])) == host(nodes[1]).load());
  CHECK(plan.add(tasks[3], host(nodes[1]), ""));
}

TEST_CASE_FIXTURE(Moving, "a host that cannot hand tasks over takes no part") {
  const Node& plain = add_host();
  start(job_of({movable(1_cores)}));
  const MovePlan plan(logic().cluster(), now);
  CHECK(plan.hosts().size() == 3);
  CHECK(plan.misfit(plan.movable(host(nodes[0])).at(0), host(plain)) == Misfit::closed);
}

TEST_CASE_FIXTURE(Moving, "a target that could not run the checkpoint is not chosen") {
  const auto add = [&](std::optional<CheckpointFacts> checkpoints) -> const Node& {
    return add_host(8_cores, 8_GiB, [&](HostFacts& facts) {
      facts.can_hand_over = true;
      facts.checkpoints = checkpoints;
    });
  };
  const Node& newer = add(CheckpointFacts{"x86_64", "avx avx2 sse2"});
  const Node& older = add(CheckpointFacts{"x86_64", "avx2 sse2"});
  const Node& other = add(CheckpointFacts{"aarch64", "avx sse2"});
  const Node& docker = add(std::nullopt);
  TaskSpec restarts = movable(1_cores);
  restarts.migrate = Migrate::restart;
  start(job_of({movable(1_cores), restarts}));

  const MovePlan plan(logic().cluster(), now);
  const std::vector<Movable> tasks = plan.movable(host(nodes[0]));
  CHECK(!plan.misfit(tasks.at(0), host(newer)));
  for (const Node* node : {&older, &other, &docker}) {
    CHECK(plan.misfit(tasks.at(0), host(*node)) == Misfit::checkpoint);
    CHECK(!plan.misfit(tasks.at(1), host(*node)));
  }
}

TEST_CASE("a task that asks for checkpoints is never restarted instead") {
  Rig rig;
  for (int count = 0; count < 2; ++count)
    rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.can_hand_over = true; });
  rig.submit(job_of({Moving::movable(1_cores)}));
  must(rig.operate().drain(rig.nodes[0].id));
  rig.run_for(10min);
  CHECK(rig.count_events("task.moving") == 0);
  CHECK(contains(rig.explain(rig.nodes[0]), "job 1 (test) stays: its host cannot make checkpoints"));
}

TEST_CASE_FIXTURE(Moving, "a drain moves the tasks that may move, with no migration policy") {
  start(job_of({movable(2_cores)}));
  start(job_of({task(1_cores, 1h)}));
  must(operate().drain(nodes[0].id));
  run_for(2min);
  CHECK(nodes[0].running() == 1);
  CHECK(nodes[1].running() == 1);
  CHECK(explain(nodes[0]) ==
        "it is drained, and it has 1 task(s); job 2 (test) stays: its job allows no moves");
}

TEST_CASE_FIXTURE(Moving, "a task that publishes a port stays on a drained host") {
  TaskSpec listening = movable(1_cores);
  listening.ports = {{.host = 8000, .container = 80}};
  start(job_of({listening}));
  must(operate().drain(nodes[0].id));
  run_for(2min);
  CHECK(contains(explain(nodes[0]), "job 1 (test) stays: it publishes a port"));
}

TEST_CASE_FIXTURE(Moving, "a drain says what it waits for, and only if something is in its way") {
  const JobId id = start(job_of({movable(2_cores)}));
  must(operate().drain(nodes[0].id));
  CHECK(explain(nodes[0]) == "it is drained, and it has 1 task(s), of job 1 (test)");
  std::string_view why;
  SUBCASE("room") {
    submit(job_of({task(7_cores, 1h), task(7_cores, 1h)}));
    why = "no host that is on can take it (2 hosts lack free cores)";
  }
  SUBCASE("a host") {
    for (const Node& node : nodes) must(operate().drain(node.id));
    why = "a move wakes none";
  }
  SUBCASE("the end of a panic") {
    logic().panic("operator", now);
    why = "panic";
  }
  run_for(2min);
  CHECK(contains(explain(nodes[0]), why));
  CHECK(contains(explain(id), why));
}

TEST_CASE_FIXTURE(Moving, "measured pauses replace the assumed one, and outlast the coordinator") {
  const JobId id = start(job_of({movable(2_cores)}));
  const auto expected = [&] {
    return to_seconds(expected_pause(logic().cluster(), logic().cluster().task({id, 0})));
  };
  CHECK(expected() > 1000);  // Its memory over the rig's slow link.
  evacuate();
  REQUIRE(run_until([&] { return count_events("task.moved") == 1; }));
  kill_coordinator();
  start_coordinator();
  CHECK(expected() == doctest::Approx(4.2).epsilon(0.05));
  CHECK(to_seconds(stored(id).tasks[0].record.moves.paused) == doctest::Approx(expected()));

  TaskSpec large = movable(1_cores);
  large.memory = 4_GiB;
  const JobId other = start(job_of({large}));
  CHECK(to_seconds(expected_pause(logic().cluster(), logic().cluster().task({other, 0}))) ==
        doctest::Approx(4 * expected()));
}

TEST_CASE_FIXTURE(Moving, "no move is begun that would not pay, or would cost a deadline") {
  JobSpec job = job_of({movable(1_cores)});
  std::string_view why;
  SUBCASE("it is nearly done") {
    job.tasks[0].runtime = 10min;
    why = "more time than it has left";
  }
  SUBCASE("it has no slack") {
    job.due_in = 61min;
    why = "could make it late";
  }
  SUBCASE("the day's moves are used up") {
    set("migration.max_per_day", "0");
    why = "migration.max_per_day";
  }
  start(job);
  evacuate();
  run_for(5min);
  CHECK(count_events("task.moving") == 0);
  CHECK(contains(explain(nodes[0]), why));
}

TEST_CASE_FIXTURE(Moving, "a restart throws work away, so only a young task makes one") {
  JobSpec job = job_of({movable(1_cores, 1h)});
  job.tasks[0].migrate = Migrate::restart;
  const JobId old = start(job);
  // The rig's containers use no CPU time, so all its estimate is left, and only its age speaks against it.
  run_for(59min + 50s);
  const auto verdict = [&](JobId id) {
    return judge_move(logic().cluster(), logic().cluster().task({id, 0}), now);
  };
  CHECK(verdict(old) == MoveVerdict::ends_sooner);
  CHECK(verdict(start(job)) == MoveVerdict::pays);
}

TEST_CASE_FIXTURE(Moving, "a policy that never rests moves a task at most twelve times a day") {
  start(job_of({movable(1_cores, 30h)}));
  move_at_random();
  run_for(23h);
  CHECK(count_events("task.moving") == 12);
  run_for(2h);
  CHECK(count_events("task.moving") > 12);
}

TEST_CASE_FIXTURE(Moving,
                  "advice names a move once, and a panic calls off one that has not stopped its task") {
  TaskSpec slow = movable(1_cores);
  slow.image = "slow";
  set("mode", "advise");
  const JobId id = start(job_of({slow}));
  evacuate();
  run_for(10min);
  CHECK(count_events("task.would_move") == 1);
  CHECK(count_events("task.moving") == 0);

  set("mode", "act");
  REQUIRE(run_until([&] { return step_of(id) == MoveStep::expecting; }, 1min));
  logic().panic("operator", now);
  run_for(10min);
  CHECK(count_events("task.moving") == 1);
  CHECK(starts[{id, 0}] == 1);
  CHECK(host(nodes[1]).empty());
}

}  // namespace
}  // namespace wattle::test
