#include "coordinator/logic/placement/policy.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

auto with_gpus(std::int32_t count) {
  return [count](HostFacts& facts) { facts.capacity.gpus = count; };
}

JobSpec on_gpus(std::int32_t gpus, std::uint32_t count = 1) {
  JobSpec job = job_of({task(1_cores, 5min)});
  job.tasks[0].gpus = gpus;
  job.tasks[0].count = count;
  return job;
}

std::multiset<std::string> gpus_held(const Node& node) {
  std::multiset<std::string> held;
  for (const auto& [attempt, container] : node.containers)
    if (container.sighting.state == agent::ContainerSighting::State::running)
      held.insert(container.assignment.gpus.begin(), container.assignment.gpus.end());
  return held;
}

TEST_CASE("under every policy a GPU has one task at a time, and one in outside use has none") {
  for (const std::string_view policy : placement_policy_names()) {
    CAPTURE(policy);
    Rig rig;
    rig.set("placement", policy);
    const Node& plain = rig.add_host();
    Node& node = rig.add_host(8_cores, 8_GiB, with_gpus(4));
    node.gpus_in_outside_use = 1;
    rig.look_at_gpus(node);
    const JobId singles = rig.submit(on_gpus(1, 5));
    const JobId pair = rig.submit(on_gpus(2));
    std::size_t most = 0;
    const auto is_done = [&] {
      const auto held = gpus_held(node);
      REQUIRE(std::ranges::adjacent_find(held) == held.end());
      REQUIRE(!held.contains("gpu0"));
      REQUIRE(plain.containers.empty());
      most = std::max(most, held.size());
      return rig.disk.jobs.at(singles).ended && rig.disk.jobs.at(pair).ended;
    };
    rig.run_until(is_done, 4min);
    Rig::kill_agent(node);
    rig.start_agent(node);
    CHECK(rig.run_until(is_done));
    CHECK(most == 3);
    CHECK(rig.state_of(pair) == TaskState::done);
  }
}

TEST_CASE("a task whose GPU a stranger takes at the last moment waits, and loses no try") {
  Rig rig;
  rig.set("placement", "first-fit");
  Node& node = rig.add_host(8_cores, 8_GiB, with_gpus(1));
  CHECK(contains(rig.refusal_of(on_gpus(2)), "the most on offer is 1"));
  node.cut_off = true;
  const JobId id = rig.submit(on_gpus(1));
  node.gpus_in_outside_use = 1;
  rig.look_at_gpus(node);
  node.cut_off = false;
  rig.run_for(10min);
  CHECK(contains(rig.explain(id), "lacks free GPUs"));
  node.gpus_in_outside_use = 0;
  rig.look_at_gpus(node);
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }, 6min));
  CHECK(rig.stored(id).tasks[0].record.tries == 1);
}

TEST_CASE("under every policy, work that needs no GPU wakes a host with GPUs only as the last") {
  for (const std::string_view policy : placement_policy_names()) {
    CAPTURE(policy);
    Rig rig;
    rig.set("placement", policy);
    SUBCASE("with slack") {}
    SUBCASE("without") { rig.set("placement.slack", "0"); }
    const Node& with = rig.add_switched_host({}, with_gpus(2));
    const Node& without = rig.add_switched_host();
    REQUIRE((rig.reaches(with, PowerState::off) && rig.reaches(without, PowerState::off)));
    rig.submit(job_of({task(6_cores, 2h)}));
    CHECK(rig.run_until([&] { return without.running() == 1; }, 10min));
    CHECK(with.switch_ons == 0);
    rig.submit(job_of({task(6_cores, 1h)}));
    CHECK(rig.run_until([&] { return with.running() == 1; }, 10min));
  }
}

}  // namespace
}  // namespace wattle::test
