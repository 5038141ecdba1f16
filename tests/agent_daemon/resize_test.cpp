#include <fmt/core.h>

#include <iostream>

#include "platform/clock.hpp"
#include "tests/agent_daemon/kernel_view.hpp"

namespace wattle::test {
namespace {

constexpr Cores request = 0.1_cores;

Cores measure(AgentRig& rig, const KernelView& kernel) {
  const Time start = platform::now();
  const CoreSeconds before = kernel.used();
  rig.serve_for(3s);
  const CoreSeconds used = kernel.used() - before;
  return used / (platform::now() - start);
}

AttemptId start_burning(AgentRig& rig) {
  TaskSpec task = AgentRig::task({"burn", "10000"});
  task.cores = request;
  task.runtime = 1h;
  const AttemptId attempt = rig.assign(task);
  rig.until_phase(attempt, AttemptPhase::running);
  return attempt;
}

// Returns the limit. A long slot then keeps the network from changing its mind during a measurement.
Cores hand_over_to_qmix(AgentRig& rig, AttemptId attempt, const KernelView& kernel) {
  rig.orders.scaling = "qmix";
  rig.until("the network raises the limit", [&] { return rig.status(attempt)->limit >= request * 2; });
  rig.orders.slot = 1h;
  const AttemptStatus status = *rig.status(attempt);
  CHECK(status.limit_reason == "qmix");
  rig.until("the kernel has the new limit", [&] { return kernel.limit() == status.limit; });
  return status.limit;
}

bool systemd_manages_containers() { return test_engine()->cgroup_parent.empty(); }

}  // namespace

TEST_CASE("the network's decision changes the kernel's limit, and the container's CPU time follows") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  const AttemptId attempt = start_burning(rig);
  const KernelView kernel(rig, AgentRig::name(attempt));
  REQUIRE(kernel.limit() == request);
  const Cores before = measure(rig, kernel);
  CHECK(before > Cores{});
  CHECK(before < request * 1.25);

  const Cores limit = hand_over_to_qmix(rig, attempt, kernel);
  if (systemd_manages_containers()) {
    // Stopped, the agent cannot repair the file, so only systemd's own record can keep it.
    rig.until("the write is complete", [&] { return contains(rig.metrics(), "\nwattle_resizes_total 1"); });
    rig.agent->signal(SIGSTOP);
    REQUIRE(run_program({"systemctl", "daemon-reload"}).succeeded());
    rig.serve_for(2s);
    CHECK(kernel.limit() == limit);
    rig.agent->signal(SIGCONT);
  }
  // A busy machine can hold a container below its limit for a while, but nothing lifts one above it.
  Cores after;
  rig.until("the container uses its new limit",
            [&] { return (after = measure(rig, kernel)) > limit * 0.75; });
  CHECK(after < limit * 1.25);
  CHECK(kernel.limit() == limit);
  CHECK(rig.status(attempt)->consumed.cpu.value == doctest::Approx(kernel.used().value).epsilon(0.5));
  std::cout << fmt::format("{}: qmix moved the limit from {} to {} cores, and use went from {} to {}\n",
                           kernel.v2 ? "cpu.max" : "cpu.cfs_quota_us", core_count(request), core_count(limit),
                           core_count(before), core_count(after));

  CHECK(rig.agent->end(SIGTERM) == 0);
  CHECK(kernel.limit() == request);
  if (systemd_manages_containers()) {
    REQUIRE(run_program({"systemctl", "daemon-reload"}).succeeded());
    CHECK(measure(rig, kernel) > Cores{});
    CHECK(kernel.limit() == request);
  }
}

TEST_CASE("a limit survives drift, comes back after a crash, and yields to its owner") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  const AttemptId attempt = start_burning(rig);
  const KernelView kernel(rig, AgentRig::name(attempt));
  rig.orders.scaling = "water-fill";
  const auto until_limit = [&](Cores limit) {
    rig.until(fmt::format("the limit is {}", core_count(limit)), [&] { return kernel.limit() == limit; });
  };
  until_limit(AgentRig::host_cores);
  rig.until("the write is complete", [&] { return contains(rig.metrics(), "\nwattle_resizes_total 1"); });

  kernel.write_limit(request);
  rig.until("the drift is counted", [&] { return contains(rig.metrics(), "\nwattle_limit_drifts_total 1"); });
  until_limit(AgentRig::host_cores);

  CHECK(contains(rig.run_agent({"--restore-limits"}).err, "state"));
  rig.agent->end(SIGKILL);
  CHECK(kernel.limit() == AgentRig::host_cores);
  CHECK(rig.run_agent({"--restore-limits"}).code == 0);
  CHECK(kernel.limit() == request);

  rig.start_agent();
  until_limit(AgentRig::host_cores);
  rig.engine({"update", "--cpu-period=100000", "--cpu-quota=20000", AgentRig::name(attempt)});
  rig.until("the owner's limit is noticed", [&] { return rig.status(attempt)->limit == 0.2_cores; });
  rig.orders.slot = 1s;
  rig.serve_for(3s);
  CHECK(kernel.limit() == 0.2_cores);
  CHECK(rig.agent->end(SIGINT) == 0);
  CHECK(kernel.limit() == 0.2_cores);
}

}  // namespace wattle::test
