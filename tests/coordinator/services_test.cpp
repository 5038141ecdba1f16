#include "coordinator/logic/migration/policy.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

JobSpec service(Cores cores = 1_cores) {
  JobSpec job = job_of({task(cores, 1000h)});
  job.kind = JobKind::service;
  return job;
}

void crash(Rig& rig, Node& node) { rig.end(node, node.containers.rbegin()->first, {.exit_code = 139}); }

TEST_CASE("a service that crashes comes back on its host, and nothing takes its room meanwhile") {
  Rig rig;
  rig.set("placement", "first-fit");
  Node& node = rig.add_host();
  const JobId id = rig.submit(service(6_cores));
  const JobId rival = rig.submit(job_of({task(6_cores, 1h)}), {1001, "ada"});
  rig.run_for(1min);
  for (int crashes = 1; crashes <= 6; ++crashes) {
    crash(rig, node);
    const Time crashed = rig.now;
    REQUIRE(rig.run_until([&] { return rig.starts[{id, 0}] == crashes + 1; }, 1min));
    CHECK(rig.now - crashed >= 1s * (1 << (crashes - 1)));
    rig.run_for(1s);
  }
  CHECK(rig.state_of(rival) == TaskState::queued);
}

TEST_CASE("no policy stops a service to save energy, though a drain moves it") {
  for (const std::string_view policy : migration_policy_names()) {
    CAPTURE(policy);
    Rig rig;
    rig.set("placement", "first-fit");
    rig.set("migration", policy);
    const auto can_move = [](HostFacts& facts) { facts.can_hand_over = true; };
    const Node& first = rig.add_switched_host({}, can_move);
    const Node& second = rig.add_switched_host({}, can_move);
    JobSpec movable = service();
    movable.tasks[0].migrate = Migrate::restart;
    const JobId one = rig.submit(movable);
    rig.submit(job_of({task(7_cores, 10min)}));
    const JobId other = rig.submit(movable);
    rig.run_for(6h);
    CHECK((first.running() == 1 && second.running() == 1));
    CHECK(rig.starts[{one, 0}] + rig.starts[{other, 0}] == 2);
    CHECK(first.shutdowns_begun + second.shutdowns_begun == 0);
    must(rig.operate().drain(second.id));
    CHECK(rig.run_until([&] { return first.running() == 2; }, 5min));
  }
}

TEST_CASE("a health check restarts a task only after its start period and its retries") {
  Rig rig;
  Node& node = rig.add_host();
  JobSpec job = service();
  job.tasks[0].health = {.command = {"check"}, .interval = 10s, .start_period = 2min, .retries = 3};
  node.health = Health::failing;
  const JobId id = rig.submit(job);
  rig.run_for(110s);
  node.health = Health::passing;
  rig.run_for(1min);
  const auto show = [&](Health health, Duration span) {
    node.health = health;
    rig.run_for(span);
  };
  for (int flap = 0; flap < 3; ++flap) {
    show(Health::failing, 19s);
    show(Health::passing, 11s);
  }
  show(Health::unknown, 10min);
  CHECK(rig.starts[{id, 0}] == 1);
  show(Health::failing, 35s);
  CHECK(rig.starts[{id, 0}] == 2);
  CHECK(std::ranges::any_of(rig.disk.events, [](const Event& event) {
    return contains(event.text, "for failing its health check");
  }));
}

TEST_CASE("linked services know each other's hosts, also after one of them is lost") {
  Rig rig;
  for (int host = 0; host < 3; ++host) rig.add_host();
  JobSpec job = service(6_cores);
  job.tasks.push_back(job.tasks[0]);
  job.tasks[1].name = "db";
  job.links = {{0, 1, BitsPerSecond{10}}};
  const JobId id = rig.submit(job);
  const auto node_of = [&](std::size_t index) -> Node& {
    return rig.nodes.at(number(*rig.stored(id).tasks[index].record.host));
  };
  const auto address_of_db = [&] {
    return node_of(0).containers.rbegin()->second.assignment.addresses.at("db");
  };
  rig.run_for(5min);
  CHECK(address_of_db() == node_of(1).facts.address);

  Node& lost = node_of(1);
  rig.cut_power(lost);
  rig.run_for(20min);
  CHECK(&node_of(1) != &lost);
  CHECK((node_of(0).running() == 1 && node_of(1).running() == 1));
  CHECK(address_of_db() == node_of(1).facts.address);
}

}  // namespace
}  // namespace wattle::test
