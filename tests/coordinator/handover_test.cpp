// A move under way: never two live copies, and never none.

#include "tests/coordinator/moving.hpp"

namespace wattle::test {
namespace {

struct OneMove : Moving {
  explicit OneMove(Duration its_runtime = 90min) : runtime(its_runtime) { evacuate(); }
  static TaskSpec small(TaskSpec spec) {
    spec.memory = 16_MiB;
    return spec;
  }
  void reach(MoveStep step) {
    REQUIRE(run_safely_until([&] { return step_of(id) == step; }, 2min));
  }
  /// It ends well, having run for exactly its time.
  void check_ends_whole() {
    REQUIRE(run_safely_until([&] { return is_over(state_of(id)); }, 2 * runtime));
    CHECK(state_of(id) == TaskState::done);
    CHECK(stored(id).tasks[0].record.tries == 1);
    CHECK(ran[{id, 0}] == runtime);
    run_for(1min);
    CHECK(is_clean());
  }

  Duration runtime;
  JobId id = start(job_of({small(movable(2_cores, runtime))}));
  Node& source = nodes[0];
  Node& target = nodes[1];
};

constexpr std::array steps{MoveStep::expecting, MoveStep::saving, MoveStep::sending, MoveStep::restoring};

TEST_CASE_FIXTURE(OneMove, "a task goes on from its checkpoint, and the move is not a try") {
  const AttemptId first = *stored(id).tasks[0].record.attempt;
  reach(MoveStep::sending);
  CHECK(explain(id) == "it moves from h0 to h1: h1 fetches its checkpoint");
  CHECK(host(source).load().cores == 2_cores);
  REQUIRE(run_until([&] { return target.running() == 1; }, 1min));
  const Resumption& resumes = target.containers.begin()->second.assignment.resumes.value();
  CHECK(resumes.from == first);
  CHECK(resumes.work_left.value().value == doctest::Approx(2 * to_seconds(runtime)));
  run_for(1s);
  CHECK(host(source).empty());
  CHECK(source.checkpoints.empty());
  CHECK(stored(id).tasks[0].record.moves.earlier == std::vector{first});
  check_ends_whole();
}

TEST_CASE_FIXTURE(OneMove,
                  "nothing stops before the move is stored, and nothing starts before the handover is") {
  reach(MoveStep::expecting);
  disk_full = true;
  run_for(20s);
  CHECK(source.running() == 1);
  disk_full = false;
  reach(MoveStep::sending);
  disk_full = true;
  run_for(20s);
  CHECK(target.checkpoints.size() == 1);
  CHECK(source.running() + target.running() == 0);
  disk_full = false;
  check_ends_whole();
}

TEST_CASE("killing any one of the three at any step of a move loses and repeats nothing") {
  for (const MoveStep step : steps) {
    for (const Duration delay : {0ms, 3ms, 60ms, 1000ms}) {
      for (const Duration outage : {1s, 100s}) {
        for (const std::string victim : {"source", "target", "coordinator"}) {
          INFO(victim, " at step ", static_cast<int>(step), " + ", delay.count(), " for ", outage.count());
          OneMove rig(2min);
          rig.reach(step);
          rig.run_for(delay);
          Node& node = victim == "source" ? rig.source : rig.target;
          victim == "coordinator" ? rig.kill_coordinator() : Rig::kill_agent(node);
          rig.run_safely_for(outage);
          victim == "coordinator" ? rig.start_coordinator() : rig.start_agent(node);
          rig.check_ends_whole();
        }
      }
    }
  }
}

TEST_CASE_FIXTURE(OneMove, "a move that fails leaves the task on its source, and says why") {
  int expected_starts = 2;
  std::string_view why;
  SUBCASE("the target refuses") {
    target.refuses_arrivals = true;
    expected_starts = 1;
    why = "stays where it is: h1 cannot take it: its disk is full";
  }
  SUBCASE("the checkpoint fails") {
    source.dump_fails = true;
    expected_starts = 1;
    why = "h0 cannot hand it over: it has an open TCP connection";
  }
  SUBCASE("the transfer is cut") {
    source.firewalled = true;
    why = "goes on where it was: h1 cannot take it: no checkpoint came";
  }
  SUBCASE("the restore fails") {
    target.restore_fails = true;
    why = "the restore failed";
  }
  SUBCASE("the target is drained meanwhile") {
    reach(MoveStep::saving);
    must(operate().drain(target.id));
    why = "h1 has closed";
  }
  SUBCASE("the target falls silent before the handover") {
    reach(MoveStep::sending);
    run_for(1s);
    target.cut_off = true;
    why = "h1 is silent";
  }
  run_safely_for(30min);
  CHECK(source.running() == 1);
  CHECK(starts[{id, 0}] == expected_starts);
  REQUIRE(count_events("task.move_failed") == 1);
  const auto failed = std::ranges::find(disk.events, "task.move_failed", &Event::kind);
  CHECK(contains(failed->text, why));
  target.cut_off = false;
  check_ends_whole();
}

TEST_CASE_FIXTURE(OneMove, "a task whose image is gone when it returns does not begin anew elsewhere") {
  add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.images = {image_key("true")}; });
  source.firewalled = true;
  REQUIRE(run_until([&] { return step_of(id) == MoveStep::returning; }, 5min));
  const AttemptId returning = *stored(id).tasks[0].record.attempt;
  run_for(move_step_time / 2);
  REQUIRE(source.agent->find(returning) != nullptr);
  source.agent->on_ended(returning, {.ending = Ending::not_started, .obstacle = Obstacle::image_missing},
                         now);
  run_for(10min);
  CHECK(state_of(id) == TaskState::failed);
  CHECK(starts[{id, 0}] == 1);
}

TEST_CASE_FIXTURE(OneMove, "after the handover, a silent target's task is not started on the source") {
  reach(MoveStep::restoring);
  REQUIRE(run_until([&] { return target.running() == 1; }, 1s));
  target.cut_off = true;
  run_safely_for(1h);
  CHECK(source.running() == 0);
  CHECK(contains(explain(id), "h1 is silent"));
  CHECK(source.checkpoints.size() == 1);
  target.cut_off = false;
  check_ends_whole();
}

TEST_CASE("a store that is restored to the middle of a move adopts the task where it went") {
  for (const MoveStep step : steps) {
    INFO("at step ", static_cast<int>(step));
    OneMove rig(5min);
    rig.reach(step);
    const Rig::Disk backup = rig.disk;
    REQUIRE(rig.run_until([&] { return rig.target.running() == 1; }, 1min));
    rig.kill_coordinator();
    rig.disk = backup;
    rig.run_for(1s);
    rig.start_coordinator();
    REQUIRE(rig.run_safely_until([&] { return is_over(rig.state_of(rig.id)); }, 3h));
    CHECK(rig.state_of(rig.id) == TaskState::done);
    CHECK(rig.ran[{rig.id, 0}] == rig.runtime);
  }
}

TEST_CASE("a cancellation at any step ends the task, and leaves nothing behind") {
  for (const MoveStep step : steps) {
    INFO("at step ", static_cast<int>(step));
    OneMove rig(5min);
    rig.reach(step);
    rig.logic().cancel(rig.id, "owner", rig.now);
    rig.run_for(2min);
    CHECK(rig.state_of(rig.id) == TaskState::cancelled);
    CHECK(rig.explain(rig.id) == "it was stopped");
    CHECK(rig.is_clean());
  }
}

TEST_CASE_FIXTURE(Moving, "a time limit counts the time on earlier hosts") {
  TaskSpec spec = movable(1_cores, 2h);
  spec.time_limit = 30min;
  const JobId id = start(job_of({spec}));
  run_for(20min);
  evacuate();
  REQUIRE(run_until([&] { return state_of(id) == TaskState::failed; }));
  CHECK(count_events("task.moved") == 1);
  CHECK(to_seconds(ran[{id, 0}]) == doctest::Approx(1800).epsilon(0.001));
}

TEST_CASE("under lost messages and crashes, moves never make two copies, lose work or overfill a host") {
  int moves = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    Moving rig(seed);
    rig.message_loss = 0.15;
    rig.most_message_delay = 2s;
    for (int count = 0; count < 5; ++count) {
      JobSpec job = job_of({Moving::movable(1_cores, 30min), Moving::movable(2_cores, 30min)});
      job.links = {{0, 1, BitsPerSecond{30}}};
      rig.submit(job);
    }
    const auto all_done = [&] { return rig.count_events("job.done") == 5; };
    rig.move_at_random();
    for (int crashes = 0; crashes < 30; ++crashes) {
      rig.run_safely_until(all_done, from_seconds(rig.random.uniform(1, 60)));
      const std::size_t victim = rig.random.below(rig.nodes.size() + 1);
      victim < rig.nodes.size() ? Rig::kill_agent(rig.nodes[victim]) : rig.kill_coordinator();
      rig.run_safely_until(all_done, from_seconds(rig.random.uniform(0, 60)));
      victim < rig.nodes.size() ? rig.start_agent(rig.nodes[victim]) : rig.start_coordinator();
      rig.move_at_random();
    }
    CHECK(rig.run_safely_until(all_done, 10h));
    for (const auto& entry : rig.ran) CHECK(entry.second == 30min);
    moves += rig.count_events("task.moved");
    rig.run_for(5min);
    CHECK(rig.is_clean());
  }
  CHECK(moves > 100);
}

}  // namespace
}  // namespace wattle::test
