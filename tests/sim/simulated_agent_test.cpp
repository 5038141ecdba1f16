#include "sim/simulated_agent.hpp"

#include "agent/logic/scaling/factory.hpp"
#include "tests/support/check.hpp"

namespace wattle::sim {
namespace {

struct Booted : Engine {
  void start(Machine& on, const Assignment& assignment) override {
    on.start(assignment.attempt, {.runtime = 24h, .max_cores = 4_cores}, assignment.spec->cores,
             assignment.spec->memory);
  }

  SimulatedAgent boot() {
    agent::AgentSetup setup{.scaling = "none", .make_policy = agent::scaling_factory(nullptr)};
    setup.facts.can_shut_down = true;
    return test::must(SimulatedAgent::boot(machine, *this, std::move(setup)));
  }

  /// The last report that the orders cause.
  HostReport order(HostOrders orders) {
    orders.stamp = {.epoch = 1, .boot = 1, .generation = ++generation};
    orders.heartbeat = Duration::zero();
    host.deliver(orders);
    const std::vector<HostReport> reports = host.run_until(machine.now());
    REQUIRE_FALSE(reports.empty());
    return reports.back();
  }

  Machine machine{{.cores = 8_cores, .memory = 8_GiB}, {.curve = {.idle = {100}}}};
  SimulatedAgent host = boot();
  std::uint64_t generation = 0;
  Assignment day_of_work{.attempt = AttemptId{7}, .spec = std::make_shared<TaskSpec>()};
};

TEST_CASE_FIXTURE(Booted, "a host that does not scale has no event until its task ends") {
  CHECK(order({.run = {day_of_work}}).attempts.at(0).phase == AttemptPhase::running);
  CHECK(host.next_event() == Time{24h});

  host.run_until(Time{10s});
  const agent::Usage usage = machine.processes().find(AttemptId{7})->usage();
  CHECK(usage.cpu == CoreSeconds{10});
  CHECK(usage.throttled_periods == 100);

  const AttemptStatus status = host.run_until(Time{48h}).back().attempts.at(0);
  CHECK(status.outcome == Outcome{.exit_code = 0});
  CHECK(status.ended == Time{24h});
  CHECK(host.next_event() == never);
}

TEST_CASE_FIXTURE(Booted, "it stops a task on order, and shuts down only once it is empty") {
  order({.run = {day_of_work}});
  host.run_until(Time{10s});
  order({.shutdown = ShutdownRequest{.id = 1, .expires = Time{1min}}});
  CHECK_FALSE(host.shut_down());

  CHECK(order({.stop = {AttemptId{7}}}).attempts.at(0).outcome.value().ending == Ending::stopped);
  CHECK(machine.processes().empty());
  CHECK(order({.forget = {AttemptId{7}}}).attempts.empty());
  order({.shutdown = ShutdownRequest{.id = 2, .expires = Time{1min}}});
  CHECK(host.shut_down());
}

}  // namespace
}  // namespace wattle::sim
