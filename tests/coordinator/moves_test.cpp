// How a move is checked and carried out, whatever policy wants it.

#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

class Scripted final : public MigrationPolicy {
 public:
  explicit Scripted(std::function<void(MovePlan&)> script) : script_(std::move(script)) {}
  void propose(const MigrationView& /*view*/, MovePlan& plan) override { script_(plan); }
  [[nodiscard]] bool runs_every_slot() const override { return true; }

 private:
  std::function<void(MovePlan&)> script_;
};

struct Moving : Rig {
  explicit Moving(std::uint64_t seed = 1) : Rig(seed) {
    set("placement", "first-fit");
    set("migration", "none");
    for (const char* networks : {"a", "a,b", "b"}) {
      add_host(8_cores, 8_GiB, [&](HostFacts& facts) {
        facts.can_hand_over = true;
        facts.labels.emplace(network_label, networks);
      });
    }
  }

  static TaskSpec movable(Cores cores, Duration runtime = 1h) {
    TaskSpec spec = task(cores, runtime);
    spec.migrate = Migrate::checkpoint;
    return spec;
  }
  JobId start(JobSpec spec) {
    const JobId id = submit(std::move(spec));
    run_for(2s);
    return id;
  }
  void move_at_random() {
    logic().set_migration_policy(std::make_unique<Scripted>([this](MovePlan& plan) {
      const auto hosts = plan.hosts();
      for (const Host* source : hosts) {
        for (const Movable& one : plan.movable(*source))
          if (random.chance(0.3)) plan.add(one, *hosts[random.below(hosts.size())], "chance");
      }
    }));
  }
  /// Whether no host is overfull, and no task runs twice.
  bool is_safe() {
    std::set<TaskId> live;
    for (const Node& node : nodes) {
      if (!host(node).load().fits_in(host(node).capacity())) return false;
      for (const auto& [attempt, container] : node.containers) {
        const bool runs = container.sighting.state == agent::ContainerSighting::State::running;
        if (runs && !live.insert(container.assignment.task).second) return false;
      }
    }
    return true;
  }
  /// In each round, moves all that it can from the first host to the second.
  void evacuate() {
    logic().set_migration_policy(std::make_unique<Scripted>([this](MovePlan& plan) {
      for (const Movable& one : plan.movable(host(nodes[0])))
        plan.add(one, host(nodes[1]), "a test wants it");
    }));
  }
};

TEST_CASE_FIXTURE(Moving, "a task goes on from its earlier attempt, and the move is not a try") {
  const JobId id = start(job_of({movable(2_cores)}));
  const AttemptId first = *stored(id).tasks[0].record.attempt;
  evacuate();
  REQUIRE(run_until([&] { return nodes[1].running() == 1; }, 1min));
  CHECK(nodes[0].running() == 0);
  const Assignment& resumed = nodes[1].containers.begin()->second.assignment;
  CHECK(resumed.resumes.value().from == first);
  CHECK(resumed.resumes->work_left.value().value == doctest::Approx(2 * 3600 * 1.1));
  CHECK(host(nodes[0]).empty());
  CHECK(host(nodes[1]).load().cores == 2_cores);

  REQUIRE(run_until([&] { return state_of(id) == TaskState::done; }, 2h));
  CHECK(stored(id).tasks[0].record.tries == 1);
  CHECK(count_events("task.moving") == 1);
}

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

TEST_CASE_FIXTURE(Moving, "a move that is overtaken gives its room back") {
  const JobId id = start(job_of({movable(2_cores)}));
  evacuate();
  REQUIRE(run_until([&] { return host(nodes[1]).arriving == 1; }, 1min));
  CHECK(explain(id) == "it moves from h0 to h1");

  SUBCASE("by a cancellation") {
    logic().cancel(id, "owner", now);
    run_for(1min);
    CHECK(state_of(id) == TaskState::cancelled);
  }
  SUBCASE("by a drain of its target") {
    must(operate().drain(nodes[1].id));
    run_for(1min);
    CHECK(nodes[0].running() == 1);
    CHECK(nodes[0].containers.rbegin()->second.assignment.resumes);
  }
  CHECK(host(nodes[1]).empty());
  CHECK(host(nodes[1]).load() == Resources{});
  CHECK(nodes[1].containers.empty());
}

TEST_CASE("under lost and late messages, moves never make two copies or overfill a host") {
  int moves = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    Moving rig(seed);
    rig.message_loss = 0.15;
    rig.most_message_delay = 2s;
    rig.move_at_random();
    for (int count = 0; count < 5; ++count) {
      JobSpec job = job_of({Moving::movable(1_cores, 3min), Moving::movable(2_cores, 3min)});
      job.links = {{0, 1, BitsPerSecond{30}}};
      rig.submit(job);
    }
    bool safe = true;
    const auto all_done = [&] {
      safe &= rig.is_safe();
      return rig.count_events("job.done") == 5;
    };
    CHECK(rig.run_until(all_done, 10h));
    CHECK(safe);
    moves += rig.count_events("task.moving");
    for (const Node& node : rig.nodes) CHECK(rig.host(node).load() == Resources{});
  }
  CHECK(moves > 50);
}

TEST_CASE("the policy `sleep` leaves on a host that cannot sleep, and says why") {
  Rig rig;
  Node& node = rig.add_switched_host();
  rig.set("idle", "sleep");
  rig.run_for(1h);
  CHECK(node.shutdowns_begun == 0);
  CHECK(contains(rig.explain(node), "its agent cannot suspend it"));
}

}  // namespace
}  // namespace wattle::test
