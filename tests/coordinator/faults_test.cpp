#include "coordinator/logic/explain.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

TEST_CASE("killing either daemon at any moment of a short task's life neither loses nor repeats it") {
  for (const bool the_agent : {true, false}) {
    for (Duration wait{}; wait < 400ms; wait += 3ms) {
      CAPTURE(the_agent);
      CAPTURE(wait.count());
      Rig rig;
      Node& node = rig.add_host();
      const JobId id = rig.submit(job_of({task(1_cores, 150ms)}));
      rig.run_for(wait);
      the_agent ? Rig::kill_agent(node) : rig.kill_coordinator();
      rig.run_for(2s);
      the_agent ? rig.start_agent(node) : rig.start_coordinator();
      rig.run_for(1min);
      CHECK(rig.state_of(id) == TaskState::done);
      CHECK(rig.starts[{id, 0}] == 1);
      CHECK(node.containers.empty());
    }
  }
}

TEST_CASE("a task on a silent host is unknown, and runs again only if its job allows that") {
  Rig rig;
  Node& silent = rig.add_host();
  TaskSpec retried = task(1_cores, 2h);
  retried.retries = 1;
  const JobId once = rig.submit(job_of({task(1_cores, 30min)}));
  const JobId again = rig.submit(job_of({retried}));
  rig.run_for(10s);
  Node& other = rig.add_host();
  silent.cut_off = true;
  rig.run_for(1h);
  const Cluster& cluster = rig.logic().cluster();
  CHECK(shown_state(cluster, *cluster.find_job(once)) == TaskState::unknown);
  CHECK(other.running() == 1);

  SUBCASE("under one coordinator") {}
  SUBCASE("across a restart") {
    rig.kill_coordinator();
    rig.start_coordinator();
  }
  silent.cut_off = false;
  rig.run_for(1min);
  CHECK(rig.state_of(once) == TaskState::done);
  CHECK(rig.starts[{once, 0}] == 1);
  CHECK(rig.starts[{again, 0}] == 2);
  CHECK(silent.containers.empty());
  CHECK(rig.count_events("host.strays") == 0);
  CHECK(other.running() == 1);
}

TEST_CASE("a quicker heartbeat makes no host silent") {
  Rig rig;
  rig.add_host();
  rig.set("hosts.heartbeat", "1m");
  rig.run_for(50s);
  rig.set("hosts.heartbeat", "5s");
  rig.run_for(5min);
  CHECK(rig.count_events("host.silent") == 0);
}

TEST_CASE("a task that a power cut ended is unknown, whatever exit code the engine makes up") {
  Rig rig;
  Node& node = rig.add_host();
  const JobId id = rig.submit(job_of({task(1_cores, 1h)}));
  rig.run_for(1min);
  rig.cut_power(node);
  rig.power_on(node);
  rig.run_for(2h);
  CHECK(rig.state_of(id) == TaskState::unknown);
  CHECK(contains(rig.explain(id), "the host restarted while it ran"));
  CHECK(rig.starts[{id, 0}] == 1);
}

TEST_CASE("a coordinator on an empty store stops nothing, counts what runs, and reuses no attempt id") {
  Rig rig;
  Node& node = rig.add_host();
  rig.submit(job_of({task(6_cores, 1h)}));
  rig.run_for(1min);
  const AttemptId old_attempt = node.containers.begin()->first;
  rig.kill_coordinator();
  rig.disk = {};
  rig.start_coordinator();
  must(rig.logic().enrol(must(rig.operate().invite("h0", "join", false)), "key", node.facts.hardware_id,
                         rig.now));

  // It has the same number as the old one.
  const JobId id = rig.submit(job_of({task(6_cores, 1min)}));
  rig.run_for(50min);
  CHECK(node.containers.at(old_attempt).sighting.state == agent::ContainerSighting::State::running);
  CHECK(rig.state_of(id) == TaskState::queued);
  CHECK(contains(rig.explain(node), "this store does not know"));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
  CHECK(rig.stored(id).tasks[0].record.attempt > old_attempt);
}

TEST_CASE("a restored store holds its queue, and adopts what was started since the backup") {
  Rig rig;
  Node& first = rig.add_host();
  Node& second = rig.add_host();
  for (const Node* node : {&first, &second}) must(rig.operate().drain(node->id));
  const JobId id = rig.submit(job_of({task(1_cores, 1h)}));
  Rig::Disk backup = rig.disk;
  backup.hosts[first.id].drained = false;
  must(rig.operate().resume(second.id));
  rig.run_for(1min);
  REQUIRE(second.running() == 1);

  rig.kill_coordinator();
  rig.disk = backup;
  second.cut_off = true;
  rig.start_coordinator();
  rig.run_for(20s);
  CHECK(contains(rig.explain(id), "waits for its hosts to report"));
  second.cut_off = false;
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }, 2h));
  CHECK(rig.starts[{id, 0}] == 1);
}

TEST_CASE("a restored store also listens for the hosts that it takes to be off") {
  Rig rig;
  const Node& idle = rig.add_host();
  Node& woken = rig.add_switched_host();
  REQUIRE(rig.reaches(woken, PowerState::off));
  rig.run_for(5min);
  const auto hosts_before = rig.disk.hosts;
  must(rig.operate().drain(idle.id));
  const JobId id = rig.submit(job_of({task(1_cores, 1h)}));
  Rig::Disk backup = rig.disk;
  backup.hosts = hosts_before;
  REQUIRE(rig.run_until([&] { return woken.running() == 1; }, 10min));

  rig.kill_coordinator();
  rig.disk = backup;
  woken.cut_off = true;
  rig.start_coordinator();
  rig.run_for(7s);
  CHECK(rig.host(idle).reporting);
  woken.cut_off = false;
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }, 2h));
  CHECK(rig.starts[{id, 0}] == 1);
}

TEST_CASE("one host cannot report on another's task, and a clone cannot report at all") {
  Rig rig;
  Node& honest = rig.add_host();
  const JobId id = rig.submit(job_of({task(1_cores, 1h)}));
  rig.run_for(1s);
  Node& liar = rig.add_host();
  AttemptStatus forged = honest.saved.begin()->second.status;
  forged.phase = AttemptPhase::ended;
  forged.outcome = Outcome{.exit_code = 0};
  const HostReport report{.stamp = {.boot = 99}, .sent = rig.now, .facts = liar.facts, .attempts = {forged}};

  CHECK(rig.logic().on_report(liar.id, report, rig.now));
  CHECK(!rig.logic().on_report(honest.id, report, rig.now));
  CHECK(!rig.logic().on_report(honest.id, report, rig.now));
  rig.run_for(10s);
  CHECK(rig.state_of(id) == TaskState::running);
  CHECK(rig.count_events("host.clone") == 1);
  CHECK(rig.host(honest).reporting);
}

TEST_CASE("a token enrols one key, once, and expires") {
  Rig rig;
  rig.add_host();
  const HostId id = must(rig.operate().invite("new", "join", false));
  CHECK(!rig.logic().enrol(id, "key-h0", "board", rig.now));
  CHECK(!rig.logic().enrol(id, "key", "board", rig.now + token_life));
  CHECK(rig.logic().enrol(id, "key", "board", rig.now));
  CHECK(rig.logic().enrol(id, "key", "board", rig.now));
  CHECK(!rig.logic().enrol(id, "thief", "board", rig.now));
  CHECK(!rig.operate().invite("h0", "join-2", false));
  CHECK(!rig.operate().invite("42", "join-3", false));
}

TEST_CASE("a repeated report adds no energy, and a new boot loses none") {
  Rig rig;
  Node& node = rig.add_host();
  Rig::kill_agent(node);
  const auto report = [&](std::uint64_t boot, std::uint64_t generation, double joules) {
    const HostEnergy energy{.idle = Joules{joules}};
    rig.logic().on_report(
        node.id, {.stamp = {0, boot, generation}, .sent = rig.now, .facts = node.facts, .energy = energy},
        rig.now);
    return rig.host(node).record.energy_in_all().at(0).total();
  };
  CHECK(report(1, 10, 100) == Joules{100});
  CHECK(report(1, 10, 100) == Joules{100});
  CHECK(report(1, 11, 150) == Joules{150});
  CHECK(report(2, 1, 20) == Joules{170});
  CHECK(report(1, 12, 160) == Joules{170});
}

TEST_CASE("a late report of an agent that has ended is refused, but one that lost its state gets in") {
  Rig rig;
  Node& node = rig.add_host();
  Rig::kill_agent(node);
  rig.start_agent(node);
  const JobId id = rig.submit(job_of({task(1_cores, 1h)}));
  rig.run_for(10s);
  node.cut_off = true;
  rig.run_for(2min);
  const HostReport earlier{.stamp = {.boot = 1, .generation = 9}, .sent = rig.now, .facts = node.facts};
  CHECK(!rig.logic().on_report(node.id, earlier, rig.now));
  rig.run_for(4min);
  CHECK(rig.state_of(id) == TaskState::running);
  CHECK(rig.logic().on_report(node.id, earlier, rig.now));
}

TEST_CASE("a report that outlives its coordinator does not disown a task that started later") {
  Rig rig;
  Node& node = rig.add_host();
  const HostReport earlier{
      .stamp = {rig.logic().cluster().counters.epoch, 1, 2}, .sent = rig.now, .facts = node.facts};
  const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
  rig.run_for(10s);
  rig.kill_coordinator();
  rig.start_coordinator();
  rig.logic().on_report(node.id, earlier, rig.now);
  rig.run_for(2min);
  CHECK(rig.state_of(id) == TaskState::done);
}

TEST_CASE("a coordinator on an old store, with its clock set back, is obeyed") {
  Rig rig;
  rig.add_host();
  rig.run_for(10s);
  const Rig::Disk backup = rig.disk;
  for (const Duration ahead : {24h, 0h}) {
    rig.kill_coordinator();
    rig.disk = backup;
    rig.head.clock_ahead = ahead;
    rig.start_coordinator();
    rig.run_for(1min);
  }
  const JobId id = rig.submit(job_of({task(1_cores, 1s)}));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }, 1min));
}

void crash_something(Rig& rig) {
  const Duration downtime = from_seconds(rig.random.uniform(0, 40));
  Node& node = rig.nodes.at(rig.random.below(rig.nodes.size()));
  if (rig.random.chance(0.4)) {
    rig.kill_coordinator();
    rig.run_for(downtime);
    rig.start_coordinator();
  } else if (node.agent && rig.host(node).record.power.state == PowerState::on) {
    Rig::kill_agent(node);
    rig.run_for(downtime);
    rig.start_agent(node);
  }
}

// The planner holds such a job in a line of its own, from which a cancelled one must vanish.
void give_slack(Rig& rig, JobSpec& spec) {
  spec.due_in = from_seconds(rig.random.uniform(30, 6000));
  if (rig.random.chance(0.3)) rig.logic().cancel(rig.submit(spec), "owner", rig.now);
}

std::vector<JobId> submit_amid_crashes(Rig& rig, bool with_slack) {
  std::vector<JobId> jobs;
  for (int each = 0; each < 25; ++each) {
    JobSpec spec = job_of({task(to_cores(1.0 + static_cast<double>(rig.random.below(5))),
                                from_seconds(rig.random.uniform(0.01, 60)))});
    spec.tasks[0].count = 1 + static_cast<std::uint32_t>(rig.random.below(3));
    if (rig.random.chance(0.3)) spec.links = {{0, 0, BitsPerSecond{1}}};
    if (with_slack) give_slack(rig, spec);
    jobs.push_back(rig.submit(spec));
    rig.run_for(
        from_seconds(rig.random.chance(0.3) ? rig.random.uniform(60, 200) : rig.random.uniform(0, 8)));
    if (rig.random.chance(0.5)) crash_something(rig);
  }
  return jobs;
}

TEST_CASE("under lost, repeated and late messages and crashes, every task runs exactly once") {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    Rig rig(seed);
    const bool plans = seed > 150;
    if (plans) {
      rig.set("placement", "planner");
      rig.set("idle", "break-even");
    }
    for (int each = 0; each < 3; ++each) rig.add_switched_host();
    for (const char* key : {"power.idle_time", "power.min_on", "power.min_off"}) rig.set(key, "5s");
    rig.set("power.max_cycles_per_day", "1000");
    rig.message_loss = 0.2;
    rig.most_message_delay = 3s;
    rig.write_time = 300ms;

    const std::vector<JobId> jobs = submit_amid_crashes(rig, plans);
    rig.message_loss = 0;
    rig.run_for(plans ? 2h : 1h);

    for (const JobId id : jobs) {
      REQUIRE_MESSAGE(rig.state_of(id) == TaskState::done, rig.explain(id));
      for (const Task& each : rig.stored(id).tasks) CHECK(rig.starts[each.record.id] == 1);
    }
    for (const Node& node : rig.nodes) {
      CHECK(node.tasks_killed_by_power == 0);
      CHECK(node.containers.empty());
      CHECK_MESSAGE(!node.powered, rig.explain(node));
    }
  }
}

}  // namespace
}  // namespace wattle::test
