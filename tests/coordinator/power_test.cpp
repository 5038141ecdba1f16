#include "coordinator/logic/explain.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

IpmiSwitch bmc() { return {.address = "bmc"}; }
WakeOnLanSwitch wol() { return {.mac = "02:00:00:00:00:01"}; }

std::string power_test_result(Rig& rig, const Node& node) {
  must(rig.operate().test_power(node.id));
  REQUIRE(rig.run_until([&] { return rig.host(node).record.power.test == PowerTest::none; }));
  return rig.host(node).proven() ? "passed" : rig.host(node).record.power.test_failure;
}

TEST_CASE(
    "a host goes off only with a switch, consent and a passed test; until then wattle says what it would "
    "do") {
  Rig rig;
  Node& node = rig.add_host();
  const auto stays_on_because = [&](std::string_view words) {
    rig.run_for(2h);
    CHECK(node.shutdowns_begun == 0);
    CHECK(contains(rig.explain(node), words));
    CHECK(!rig.operate().hold_off(node.id));
  };
  stays_on_because("--ipmi, --redfish, --wol");
  CHECK(rig.count_events("host.would_go_off") == 1);
  must(rig.operate().change_power(node.id, {.power_switch = bmc()}));
  stays_on_because("--allow-power-off");
  CHECK(!rig.operate().test_power(node.id));
  must(rig.operate().change_power(node.id, {.consent = true}));
  stays_on_because("test-power");

  CHECK(power_test_result(rig, node) == "passed");
  CHECK(to_seconds(rig.host(node).record.power.proof->boot_time) == doctest::Approx(30).epsilon(0.01));
  CHECK(rig.reaches(node, PowerState::off));
  CHECK(!node.powered);
}

TEST_CASE("the coordinator's own host, and one whose agent may not shut down, stay on") {
  Rig rig;
  Node& head = rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.kernel_boot = "head"; });
  Node& other = rig.add_host(8_cores, 8_GiB, [](HostFacts& facts) { facts.can_shut_down = false; });
  for (const Node* node : {&head, &other}) {
    must(rig.operate().change_power(node->id, {IpmiSwitch{.address = node->facts.address}, true}));
    CHECK(!rig.operate().test_power(node->id));
  }
  CHECK(rig.explain(head) == "the coordinator runs on it");
  CHECK(contains(rig.explain(other), "[power]"));
}

TEST_CASE("a host that is off is woken for a job, and only its verified time off is booked") {
  Rig rig;
  Node& node = rig.add_switched_host();
  const Duration booked = rig.host(node).record.power.verified_time_off;
  REQUIRE(rig.reaches(node, PowerState::off));
  rig.run_for(1h);
  const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
  CHECK(contains(rig.explain(id), "being switched on"));
  CHECK(rig.run_until([&] { return node.running() == 1; }, Rig::boot_time + 1s));
  CHECK(rig.host(node).record.power.verified_time_off - booked == 1h);
}

TEST_CASE("a Wake-on-LAN host cycles too, but books no time off, since nothing verifies it") {
  Rig rig;
  Node& node = rig.add_switched_host(wol());
  REQUIRE(rig.reaches(node, PowerState::off));
  const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
  CHECK(rig.host(node).record.power.verified_time_off == 0s);
}

TEST_CASE("a power test fails unless the switch is shown to be this host's") {
  Rig rig;
  Node& node = rig.add_host();
  must(rig.operate().change_power(node.id, {bmc(), true}));
  SUBCASE("another host's BMC, which is off") {
    node.bmc_always_says = false;
    CHECK(contains(power_test_result(rig, node), "belongs to another host"));
    CHECK(node.shutdowns_begun == 0);
  }
  SUBCASE("another host's BMC, which is on") {
    node.bmc_always_says = true;
    CHECK(contains(power_test_result(rig, node), "that BMC is another host's"));
  }
  SUBCASE("a board that wakes by itself") {
    must(rig.operate().change_power(node.id, {.power_switch = wol()}));
    must(rig.operate().test_power(node.id));
    REQUIRE(rig.run_until([&] { return !node.powered; }));
    rig.power_on(node);
    CHECK(contains(power_test_result(rig, node), "without being switched on"));
  }
  SUBCASE("a host that objects") {
    node.objections = {"someone is logged in"};
    CHECK(contains(power_test_result(rig, node), "someone is logged in"));
  }
}

TEST_CASE("two hosts cannot share a switch") {
  Rig rig;
  const Node& first = rig.add_host();
  const Node& second = rig.add_host();
  must(rig.operate().change_power(first.id, {.power_switch = bmc()}));
  CHECK(!rig.operate().change_power(second.id,
                                    {.power_switch = IpmiSwitch{.address = "BMC", .user = "other"}}));
  CHECK(rig.operate().change_power(second.id, {.power_switch = IpmiSwitch{.address = "bmc", .port = 624}}));
  CHECK(
      rig.operate().change_power(first.id, {.power_switch = IpmiSwitch{.address = "bmc", .user = "other"}}));
  must(rig.operate().change_power(first.id, {.power_switch = WakeOnLanSwitch{.mac = "02:00:00:00:00:ab"}}));
  CHECK(
      !rig.operate().change_power(second.id, {.power_switch = WakeOnLanSwitch{.mac = "02-00-00-00-00-AB"}}));
}

TEST_CASE("a proof does not outlive its switch or its hardware") {
  Rig rig;
  Node& node = rig.add_switched_host();
  SUBCASE("switch") {
    must(rig.operate().change_power(node.id, {.power_switch = IpmiSwitch{.address = "other"}}));
  }
  SUBCASE("hardware") {
    must(rig.operate().invite("h0", "join-again", true));
    node.facts.hardware_id = "new-board";
    must(rig.logic().enrol(node.id, "new-key", node.facts.hardware_id, rig.now));
    rig.start_agent(node);
  }
  rig.run_for(2h);
  CHECK(node.shutdowns_begun == 0);
  CHECK(contains(rig.explain(node), "test-power"));
}

TEST_CASE("a job that arrives at any moment of a shutdown runs, and nothing dies") {
  for (const Duration offset : {-100ms, 0ms, 2ms, 100ms, 210ms, 5000ms, 11000ms, 20000ms}) {
    CAPTURE(offset.count());
    Rig rig;
    rig.set("power.idle_time", "600s");
    Node& node = rig.add_switched_host();
    rig.run_for(rig.host(node).idle_since + 600s + offset - rig.now);
    const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
    CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
    CHECK(node.shutdowns_begun == (offset < 0ms ? 0 : 1));
    CHECK(node.tasks_killed_by_power == 0);
  }
}

TEST_CASE("a container started by hand just after the idle time ends calls the shutdown off") {
  Rig rig;
  rig.set("power.idle_time", "600s");
  Node& node = rig.add_switched_host();
  rig.run_for(rig.host(node).idle_since + 600100ms - rig.now);
  REQUIRE(rig.host(node).record.power.state == PowerState::closing);
  node.objections = {"the container by-hand runs"};
  rig.run_for(3h);
  CHECK(node.shutdowns_begun == 0);
  CHECK(contains(rig.explain(node), "the container by-hand runs"));
  CHECK(rig.count_events("host.refused") == 1);

  const JobId id = rig.submit(job_of({task(1_cores, 1s)}));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }, 5s));
  node.objections.clear();
  CHECK(rig.reaches(node, PowerState::off));
}

TEST_CASE("a shutdown that is accepted but does not happen is retried twice, and then is a fault") {
  Rig rig;
  Node& node = rig.add_switched_host();
  const Duration booked = rig.host(node).record.power.verified_time_off;
  node.shutdown_hangs = true;
  REQUIRE(rig.reaches(node, PowerState::stopping));
  rig.run_for(15min);
  CHECK(shown_state(rig.host(node)) == "stuck");
  const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
  rig.run_for(5h);
  CHECK(node.shutdowns_begun == 3);
  CHECK(rig.count_events("host.fault") == 1);
  CHECK(rig.host(node).record.power.verified_time_off == booked);
  CHECK(node.powered);
  CHECK(rig.state_of(id) == TaskState::queued);

  must(rig.operate().resume(node.id));
  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
}

TEST_CASE("a shutdown that hangs is not asked for again once someone has forbidden it") {
  Rig rig;
  Node& node = rig.add_switched_host();
  node.shutdown_hangs = true;
  REQUIRE(rig.reaches(node, PowerState::stopping));
  rig.run_for(1min);
  SUBCASE("consent is withdrawn") { must(rig.operate().change_power(node.id, {.consent = false})); }
  SUBCASE("it is held on") { must(rig.operate().hold_on(node.id)); }
  SUBCASE("it is reserved") { must(rig.logic().reserve({1001, "ada"}, {"h0", 4h}, rig.now)); }
  SUBCASE("wattle only advises") { rig.set("mode", "advise"); }
  rig.run_for(1h);
  CHECK(node.shutdowns_begun == 1);
  CHECK(shown_state(rig.host(node)) == "stuck");
}

TEST_CASE("a BMC that says off while the host reports loses its proof") {
  Rig rig;
  Node& node = rig.add_switched_host();
  node.shutdown_hangs = true;
  node.bmc_always_says = false;
  CHECK(rig.reaches(node, PowerState::stuck));
  rig.run_for(1h);
  CHECK(shown_state(rig.host(node)) == "stuck");
  CHECK(!rig.host(node).proven());
  CHECK(rig.count_events("host.fault") == 1);
}

TEST_CASE("a host that does not wake is reported once, and its work goes to another") {
  Rig rig;
  Node& dead = rig.add_switched_host();
  Node& spare = rig.add_switched_host();
  rig.run_for(1h);
  REQUIRE((!dead.powered && !spare.powered));
  const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
  Node& chosen = dead.powered ? dead : spare;
  rig.kill_coordinator();
  rig.run_for(Rig::boot_time + 1s);
  rig.cut_power(chosen);
  chosen.never_boots = true;
  rig.start_coordinator();

  CHECK(rig.run_until([&] { return rig.state_of(id) == TaskState::done; }));
  rig.run_for(3h);
  CHECK(rig.count_events("host.fault") == 1);
  CHECK(chosen.switch_ons > 100);
  CHECK(contains(rig.explain(chosen), "has not reported"));
}

TEST_CASE("demand that alternates between 15.5 and 16.5 cores on three 8-core hosts settles") {
  Rig rig;
  for (int each = 0; each < 3; ++each) rig.add_switched_host();
  // The two hosts that carry the base load are full to within half a core.
  rig.submit(job_of({task(8_cores, 7h), task(7.5_cores, 7h)}));
  for (Duration time{}; time < 6h; time += 1min) {
    rig.submit(job_of({task(1_cores, 30s)}));
    rig.run_for(1min);
  }
  int shutdowns = 0;
  for (const Node& node : rig.nodes) shutdowns += node.shutdowns_begun;
  CHECK(shutdowns <= 1);
  CHECK(rig.count_events("job.done") == 360);
}

TEST_CASE("with no idle time at all, the daily cap still bounds power cycles") {
  Rig rig;
  Node& node = rig.add_switched_host();
  for (const char* key : {"power.idle_time", "power.min_on", "power.min_off"}) rig.set(key, "0s");
  rig.set("power.max_cycles_per_day", "5");
  for (int each = 0; each < 60; ++each) {
    rig.submit(job_of({task(1_cores, 30s)}));
    rig.run_for(5min);
  }
  CHECK(node.shutdowns_begun == 4);  // Its power test was the first.
  CHECK(contains(rig.explain(node), "power.max_cycles_per_day"));
  rig.run_for(20h);
  CHECK(!node.powered);
}

TEST_CASE("the least times on and off, and the most hosts booting at once, hold") {
  Rig rig;
  rig.set("idle", "stay-on");
  for (int each = 0; each < 3; ++each) rig.add_switched_host();
  rig.run_for(2h);
  CHECK(rig.explain(rig.nodes[0]) == "the idle policy keeps it on");
  rig.set("power.min_off", "20m");
  rig.set("power.max_booting", "2");
  rig.set("idle", "off-after");
  rig.run_for(1min);
  const auto powered = [&] {
    return std::count_if(rig.nodes.begin(), rig.nodes.end(), [](const Node& node) { return node.powered; });
  };
  REQUIRE(powered() == 0);

  rig.submit(job_of(std::vector(3, task(8_cores, 1min))));
  rig.run_for(19min);
  CHECK(powered() == 0);
  rig.run_for(20s);
  CHECK(powered() == 2);
  rig.run_for(9min);
  CHECK(powered() == 3);
  CHECK(contains(rig.explain(rig.nodes[0]), "power.min_on"));
}

TEST_CASE("a host that an operator holds on or off stays so") {
  Rig rig;
  Node& node = rig.add_switched_host();
  const JobId running = rig.submit(job_of({task(1_cores, 20min)}));
  must(rig.operate().hold_off(node.id));
  const JobId waiting = rig.submit(job_of({task(1_cores, 1min)}));
  rig.run_for(5h);
  CHECK(rig.state_of(running) == TaskState::done);
  CHECK(rig.state_of(waiting) == TaskState::queued);
  CHECK(!node.powered);
  CHECK(!rig.operate().remove(node.id, false));

  must(rig.operate().hold_on(node.id));
  rig.run_for(5h);
  CHECK(rig.state_of(waiting) == TaskState::done);
  CHECK(node.powered);
  must(rig.operate().resume(node.id));
  CHECK(rig.reaches(node, PowerState::off));
}

TEST_CASE("without a coordinator nothing goes off, and a silent host is never asked to") {
  Rig rig;
  Node& node = rig.add_switched_host();
  SUBCASE("no coordinator") { rig.kill_coordinator(); }
  SUBCASE("a silent host") { node.cut_off = true; }
  rig.run_for(5h);
  CHECK(node.shutdowns_begun == 0);
  CHECK(rig.count_events("host.closing") == 1);  // For its power test.
}

TEST_CASE("work waits for a woken host's engine, but not for ever") {
  Rig rig;
  for (int count = 0; count < 2; ++count) rig.add_switched_host();
  for (Node& node : rig.nodes) REQUIRE(rig.reaches(node, PowerState::off));
  const JobId job = rig.submit(job_of({task(1_cores, 1min)}));
  REQUIRE(rig.run_until([&] { return rig.nodes[0].powered || rig.nodes[1].powered; }));
  Node& woken = rig.nodes[rig.nodes[0].powered ? 0 : 1];
  int requeues = 0;
  SUBCASE("a slow engine") { woken.engine_starts_after = 1min; }
  SUBCASE("a broken engine") {
    woken.engine_starts_after = 24h;
    requeues = 1;
  }
  CHECK(rig.run_until([&] { return rig.state_of(job) == TaskState::done; }));
  CHECK(rig.count_events("task.requeued") == requeues);
}

TEST_CASE("an operator can wake a silent host that was switched off by hand") {
  Rig rig;
  Node& node = rig.add_switched_host();
  rig.cut_power(node);
  rig.run_for(1h);
  CHECK(shown_state(rig.host(node)) == "silent");
  CHECK(!node.powered);
  must(rig.operate().hold_on(node.id));
  CHECK(rig.run_until([&] { return rig.host(node).reporting; }));
}

}  // namespace
}  // namespace wattle::test
