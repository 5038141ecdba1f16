// Arrays, jobs that wait for others, and images that only some hosts can run.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

JobSpec following(std::vector<JobId> after, std::vector<JobId> after_any = {}) {
  JobSpec job = job_of({task(1_cores, 1min)});
  job.after = std::move(after);
  job.after_any = std::move(after_any);
  return job;
}

TEST_CASE("a job starts only after those that it waits for, across a restart") {
  Rig rig;
  rig.add_host();
  const JobId brief = rig.submit(job_of({task(1_cores, 1min)}));
  const JobId slow = rig.submit(job_of({task(1_cores, 20min)}));
  const JobId last = rig.submit(following({brief, slow}));
  rig.run_for(10min);
  rig.kill_coordinator();
  rig.start_coordinator();
  rig.run_for(1min);
  CHECK(contains(rig.explain(last), "it waits for job 2 to end"));
  REQUIRE(rig.run_until([&] { return rig.state_of(last) == TaskState::done; }));
  CHECK(rig.stored(last).tasks[0].record.started >= rig.stored(slow).record.ended);
}

TEST_CASE("a failure takes along the chain that needed a success, and nothing else") {
  Rig rig;
  rig.add_host();
  const JobId first = rig.submit(job_of({task(1_cores, 5min, 1_GiB, "false")}));
  const JobId second = rig.submit(following({first}));
  const JobId third = rig.submit(following({second}));
  const JobId cleanup = rig.submit(following({}, {third}));
  SUBCASE("it fails") {}
  SUBCASE("it is cancelled") { rig.logic().cancel(first, "owner", rig.now); }
  REQUIRE(rig.run_until([&] { return rig.state_of(cleanup) == TaskState::done; }));
  CHECK(contains(rig.explain(third), "job 2 has ended as failed, and had to succeed first"));
  CHECK(!rig.starts.contains({second, 0}));
  CHECK(!rig.starts.contains({third, 0}));
}

TEST_CASE("a wait that could never end is refused") {
  Rig rig;
  rig.add_host();
  JobSpec service = job_of({task(1_cores, 1h)});
  service.kind = JobKind::service;
  const JobId id = rig.submit(service);
  CHECK(contains(rig.refusal_of(following({id})), "is a service, which never succeeds"));
  CHECK(contains(rig.refusal_of(following({}, {JobId{2}})), "there is no job 2"));
}

TEST_CASE("an array runs each index once, and no more at once than it allows") {
  Rig rig;
  const Node& node = rig.add_host();
  JobSpec array = job_of({task(1_cores, 3min)});
  array.tasks[0].count = 10;
  array.tasks[0].first_index = 5;
  array.max_parallel = 3;
  const JobId id = rig.submit(array);
  std::set<std::string> indexes;
  int most = 0;
  const auto is_done = [&] {
    most = std::max(most, node.running());
    for (const auto& entry : node.containers) indexes.insert(entry.second.assignment.env.at("WATTLE_INDEX"));
    return rig.state_of(id) == TaskState::done;
  };
  rig.run_until(is_done, 4min);
  rig.kill_coordinator();
  rig.start_coordinator();
  CHECK(rig.run_until(is_done));
  CHECK(most == 3);
  CHECK(indexes == std::set<std::string>{"5", "6", "7", "8", "9", "10", "11", "12", "13", "14"});
  for (const auto& entry : rig.starts) CHECK(entry.second == 1);
}

TEST_CASE("an image that only one host has runs there, even if that is off, and costs no try") {
  for (const std::string image : {"localhost/mine", "mine:2"}) {
    CAPTURE(image);
    Rig rig;
    rig.add_host().cannot_pull = true;
    Node& other = rig.add_switched_host();
    Node& builder = rig.add_switched_host({}, [&](HostFacts& facts) { facts.images = {image_key(image)}; });
    other.cannot_pull = builder.cannot_pull = true;
    REQUIRE((rig.reaches(other, PowerState::off) && rig.reaches(builder, PowerState::off)));
    const JobId id = rig.submit(job_of({task(1_cores, 1min, 1_GiB, image)}));
    REQUIRE(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
    CHECK(rig.stored(id).tasks[0].record.host == builder.id);
    CHECK(rig.stored(id).tasks[0].record.tries == 1);
    CHECK(other.switch_ons == 0);
  }
}

TEST_CASE("an image that no host has or can get fails with the cause") {
  Rig rig;
  for (int host = 0; host < 3; ++host) rig.add_host().cannot_pull = true;
  const JobId id = rig.submit(job_of({task(1_cores, 1min, 1_GiB, "localhost/nowhere")}));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::failed; }, 5min));
  CHECK(contains(rig.explain(id), "cannot pull"));
}

TEST_CASE("what an earlier agent would silently leave out is never sent to one") {
  Rig rig;
  rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.task_format = 0; });
  JobSpec job = job_of({task(1_cores, 1h)});
  job.tasks[0].workdir = "/work";
  CHECK(contains(rig.refusal_of(job), "too old"));
  const Node& upgraded = rig.add_host();
  rig.submit(job);
  CHECK(rig.run_until([&] { return upgraded.running() == 1; }, 5min));
}

}  // namespace
}  // namespace wattle::test
