// Hosts that keep failing tasks.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

struct Farm : Rig {
  Farm() {
    set("placement", "first-fit");
    for (int count = 0; count < 3; ++count) add_host();
  }
  JobId submit_copies(std::uint32_t count, std::string image = "true") {
    TaskSpec frame = task(8_cores, 10min, 1_GiB, std::move(image));
    frame.count = count;
    return submit(job_of({frame}));
  }
  [[nodiscard]] auto failed(JobId id) const {
    return std::ranges::count_if(stored(id).tasks,
                                 [](const Task& one) { return one.record.state == TaskState::failed; });
  }
};

TEST_CASE_FIXTURE(Farm, "a host that fails what others run is closed before it swallows the queue") {
  nodes[0].fails_tasks = true;
  const JobId id = submit_copies(100);
  run_for(30min);
  CHECK(failed(id) == 5);
  CHECK(count_events("host.closed") == 1);
  kill_coordinator();
  start_coordinator();
  run_for(1min);
  CHECK(contains(explain(nodes[0]), "5 tasks in a row failed on it at once"));
  CHECK(contains(describe(*logic().why_waiting(stored(id), stored(id).tasks.back(), now)),
                 "1 host is closed for failing tasks"));

  SUBCASE("and after an hour it gets one more chance") {
    run_for(1h);
    CHECK(failed(id) == 6);
    CHECK(count_events("host.closed") == 2);
  }
  SUBCASE("until an operator resumes it") {
    nodes[0].fails_tasks = false;
    must(operate().resume(nodes[0].id));
    run_for(1s);
    CHECK(nodes[0].running() == 1);
  }
}

TEST_CASE_FIXTURE(Farm, "tasks that a broken host never started run on the others") {
  nodes[0].starts_nothing = true;
  const JobId id = submit_copies(8);
  REQUIRE(run_until([&] { return is_over(state_of(id)); }));
  CHECK(state_of(id) == TaskState::done);
  CHECK(count_events("host.closed") == 1);
}

TEST_CASE_FIXTURE(Farm, "jobs that fail everywhere close no host") {
  nodes[0].fails_tasks = nodes[1].fails_tasks = nodes[2].fails_tasks = true;
  const JobId exits = submit_copies(50);
  const JobId missing = submit_copies(50, "missing");
  run_for(10min);
  CHECK(failed(exits) + failed(missing) == 100);
  CHECK(count_events("host.closed") == 0);
}

TEST_CASE_FIXTURE(Farm,
                  "a program that has worked and now fails everywhere closes only a third of the hosts") {
  submit_copies(3);
  run_for(11min);
  nodes[0].fails_tasks = nodes[1].fails_tasks = nodes[2].fails_tasks = true;
  submit_copies(50);
  run_for(10min);
  CHECK(count_events("host.closed") == 1);
}

}  // namespace
}  // namespace wattle::test
