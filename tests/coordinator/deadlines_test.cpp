// Deadlines count the time to boot a host and to pull an image.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

// One host is on, with two cores that `elastic` keeps for scaling; the other is off.
struct OneAwake : Rig {
  OneAwake() {
    set("placement", "elastic");
    add_switched_host();
    add_switched_host();
    must(operate().hold_on(nodes[0].id));
    REQUIRE(reaches(nodes[1], PowerState::off));
    run_for(1h);
    submit(job_of({task(6_cores, 5h, 1_GiB, "slow")}));
    run_for(2min);
  }
  JobId submit_due(Duration slack, Cores cores = 2_cores, std::string image = "true") {
    JobSpec job = job_of({task(cores, 10min, 1_GiB, std::move(image))});
    job.due_in = 10min + slack;
    return submit(job);
  }
  HostId host_of(JobId id) {
    REQUIRE(run_until([&] { return state_of(id) == TaskState::done; }));
    CHECK(stored(id).record.ended <= stored(id).record.deadline);
    return *stored(id).tasks[0].record.host;
  }
};

TEST_CASE_FIXTURE(OneAwake, "a task with time to spare waits for a boot") {
  CHECK(host_of(submit_due(100s, 2_cores, "slow")) == nodes[1].id);
}

TEST_CASE_FIXTURE(OneAwake,
                  "a task that boot and pull together would make late takes the cores kept for scaling") {
  CHECK(host_of(submit_due(80s, 2_cores, "slow")) == nodes[0].id);
}

TEST_CASE_FIXTURE(OneAwake, "a task that its host would boot too late for takes room that comes free") {
  const JobId id = submit_due(80s, 8_cores, "slow");
  CHECK(contains(explain(id), "counting boot and pull time, it would end 10s late"));
  logic().cancel(JobId{1}, "owner", now);
  CHECK(host_of(id) == nodes[0].id);
}

TEST_CASE_FIXTURE(OneAwake, "linked tasks do not wait their slot if a boot would then come too late") {
  set("slot", "10m");
  JobSpec job = job_of({task(8_cores, 10min, 1_GiB, "slow"), task(1_cores, 10min, 1_GiB, "slow")});
  job.links = {{0, 1, BitsPerSecond{1}}};
  job.due_in = 15min;
  const JobId id = submit(job);
  REQUIRE(run_until([&] { return state_of(id) == TaskState::done; }));
  CHECK(*stored(id).record.ended <= *stored(id).record.deadline + 1s);
}

}  // namespace
}  // namespace wattle::test
