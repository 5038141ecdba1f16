// The rails that look past one host: spares, hours, the cap, relays, advice and panic.

#include "coordinator/logic/power/cap.hpp"
#include "core/text.hpp"
#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

Time at(std::string_view text) { return must(parse_time(text)); }

struct Fleet : Rig {
  Fleet() {
    for (int count = 0; count < 4; ++count) {
      add_switched_host({}, [](HostFacts& facts) { facts.curve = {.idle = Watts{100}, .cpu = Watts{200}}; });
    }
  }
  [[nodiscard]] auto powered() const { return std::ranges::count(nodes, true, &Node::powered); }
  [[nodiscard]] auto working() const {
    return std::ranges::count_if(nodes, [](const Node& node) { return node.running() > 0; });
  }
  void all_off() {
    REQUIRE(run_until([&] { return powered() == 0; }));
    run_for(2min);
  }
  JobId fill_a_host(Duration runtime = 2h) { return submit(job_of({task(8_cores, runtime)})); }
};

TEST_CASE_FIXTURE(Fleet, "spare hosts stay on, and one is woken for each that work takes") {
  set("power.spare_hosts", "2");
  run_for(1h);
  CHECK(powered() == 2);
  const auto spare = std::ranges::find(nodes, true, &Node::powered);
  CHECK(explain(*spare) == "it is kept as a spare (power.spare_hosts)");
  fill_a_host();
  run_for(1s);
  CHECK(working() == 1);
  run_for(1h);
  CHECK(powered() == 3);
  run_for(3h);
  CHECK(powered() == 2);
  set("power.spare_hosts", "0");
  all_off();
}

TEST_CASE("hours are read as people write them") {
  const auto stretch = [](std::string_view text, std::string_view time, const TimeZone& zone = {}) {
    const Hours::Stretch found = must(Hours::parse(text)).at(at(time), zone);
    return std::string(found.within ? "in" : "out") +
           (found.until == never ? "" : " until " + to_text(found.until));
  };
  // 1 January 2027 is a Friday.
  const std::string_view nights = "Mon-Fri 19:00-07:00, Sat-Sun";
  CHECK(stretch(nights, "2027-01-01T12:00:00Z") == "out until 2027-01-01T19:00:00Z");
  CHECK(stretch(nights, "2027-01-01T19:00:00Z") == "in until 2027-01-04T00:00:00Z");
  CHECK(stretch(nights, "2027-01-05T06:59:59Z") == "in until 2027-01-05T07:00:00Z");
  CHECK(stretch(" FRIDAY-monday ; 1:00-2:30", "2027-01-05T02:00:00Z") == "in until 2027-01-05T02:30:00Z");
  CHECK(stretch("sun 22:00-06:00", "2027-01-04T01:00:00Z") == "in until 2027-01-04T06:00:00Z");
  CHECK(stretch("00:00-24:00", "2027-01-04T01:00:00Z") == "in");
  CHECK(stretch("never", "2027-01-04T01:00:00Z") == "out");

  const TimeZone berlin = [](Time time) -> Duration { return time < at("2027-03-28T01:00:00Z") ? 1h : 2h; };
  CHECK(stretch("19:00-07:00", "2027-03-27T20:00:00Z", berlin) == "in until 2027-03-28T05:00:00Z");

  for (const char* bad : {"Fri,Sat 19:00-07:00", "7pm-7am", "", "Mo", "19-07", "19:00", "25:00-07:00",
                          "Mon Tue", "19:00-07:00 Mon", "Mon,,Tue", "7:5-9:00"})
    CHECK_MESSAGE(!Hours::parse(bad), bad);
}

TEST_CASE_FIXTURE(Fleet, "hosts are off only within their hours, and are up again when those end") {
  set("power.off_hours", "19:00-07:00");
  const auto run_to = [&](std::string_view time) { run_for(at(time) - now); };
  run_to("2027-01-01T06:59:00Z");
  CHECK(powered() == 0);
  run_to("2027-01-01T07:00:01Z");
  for (const Node& node : nodes) CHECK(host(node).availability() == Availability::awake);
  run_to("2027-01-01T18:00:00Z");
  CHECK(powered() == 4);
  CHECK(contains(explain(nodes[0]), "for at least 1h"));
  run_to("2027-01-01T19:01:00Z");
  CHECK(powered() == 0);
}

TEST_CASE_FIXTURE(Fleet, "the cap limits the hosts that have work, and stops none of it") {
  all_off();
  set("power.cap", "0.7kW");
  for (int count = 0; count < 3; ++count) fill_a_host();
  run_for(10min);
  CHECK(powered() == 2);
  CHECK(contains(explain(JobId{3}), "2 hosts are held back by power.cap"));

  SUBCASE("until it is raised") {
    set("power.cap", "none");
    run_for(2min);
    CHECK(working() == 3);
  }
  SUBCASE("and one that is lowered is reached as tasks end") {
    set("power.cap", "450W");
    fill_a_host();
    run_for(1h);
    CHECK(working() == 2);
    run_for(1h);
    bool kept = true;
    CHECK(run_until(
        [&] {
          kept &= working() <= 1;
          return count_events("job.done") == 4;
        },
        10h));
    CHECK(kept);
  }
}

TEST_CASE_FIXTURE(Fleet, "the cap counts hosts that are on and empty, and all the hosts of linked tasks") {
  set("idle", "stay-on");
  for (const Node& node : nodes) must(operate().hold_on(node.id));
  run_for(5min);
  set("power.cap", "700W");
  CHECK(committed_power(logic().cluster()) == Watts{400});
  JobSpec linked = job_of({task(8_cores, 1h), task(8_cores, 1h)});
  linked.links = {{0, 1, BitsPerSecond{1}}};
  const JobId pair = submit(linked);
  run_for(5min);
  CHECK(working() == 0);
  CHECK(contains(explain(pair), "power.cap"));
  fill_a_host();
  fill_a_host();
  run_for(5min);
  CHECK(working() == 1);
}

TEST_CASE_FIXTURE(Fleet, "in advice mode jobs run, nothing else changes, and the advice heeds the host") {
  for (const Node& node : nodes) must(operate().hold_on(node.id));
  run_for(5min);
  set("mode", "advise");
  nodes[1].objections = {"root is logged in"};
  disk.events.clear();
  for (Node& node : nodes) {
    must(operate().resume(node.id));
    node.shutdowns_begun = 0;
  }
  run_for(3h);
  for (const Node& node : nodes) {
    CHECK(node.shutdowns_begun == 0);
    CHECK(node.hands_off);
  }
  CHECK(count_events("host.would_go_off") == 3);
  CHECK(count_events("host.would_refuse") == 1);
  CHECK(contains(explain(nodes[0]), "wattle only advises"));
  CHECK(contains(explain(nodes[1]), "would refuse to shut down: root is logged in"));

  fill_a_host();
  run_for(1s);
  CHECK(working() == 1);
  CHECK(contains(disk.events.at(disk.events.size() - 2).text, "would have been off for 2h"));
  set("mode", "act");
  run_for(10min);
  CHECK(powered() == 2);
  CHECK(!nodes[0].hands_off);
}

TEST_CASE_FIXTURE(Fleet, "a panic wakes all hosts and frees all limits, even on a full disk") {
  fill_a_host(10h);
  must(operate().hold_off(nodes[3].id));
  run_for(1h);
  REQUIRE(powered() == 1);
  SUBCASE("with a disk") {}
  SUBCASE("without") { disk_full = true; }
  logic().panic("operator", now);
  run_for(1min);
  CHECK(logic().is_panic_stored() == !disk_full);
  for (const Node& node : nodes) CHECK(node.hands_off);
  CHECK(!operate().hold_off(nodes[2].id));

  disk_full = false;
  run_for(5s);
  kill_coordinator();
  start_coordinator();
  run_for(2h);
  CHECK(powered() == 4);
  CHECK(contains(explain(nodes[3]), "panic"));

  set("idle", "off-after");
  logic().resume("operator", now);
  run_for(1min);
  CHECK(powered() == 3);
  run_for(10min);
  CHECK(powered() == 1);
  CHECK(std::ranges::none_of(nodes, [](const Node& node) { return node.powered && node.hands_off; }));
}

TEST_CASE_FIXTURE(Fleet, "after the mains have failed, a panic switches the silent hosts on in batches") {
  for (const Node& node : nodes) must(operate().hold_on(node.id));
  set("power.max_booting", "2");
  run_for(5min);
  for (Node& node : nodes) cut_power(node);
  kill_coordinator();
  run_for(1min);
  start_coordinator();
  logic().panic("operator", now);
  run_for(30s);
  CHECK(powered() == 2);
  run_for(1min);
  CHECK(powered() == 4);
}

TEST_CASE("a panic at any moment of a shutdown ends with the host on, and no work on one that goes down") {
  for (const Duration delay : {0ms, 100ms, 300ms, 5000ms, 15'000ms}) {
    CAPTURE(delay.count());
    Rig rig;
    Node& node = rig.add_switched_host();
    REQUIRE(rig.reaches(node, PowerState::closing));
    rig.run_for(delay);
    rig.logic().panic("operator", rig.now);
    const JobId id = rig.submit(job_of({task(1_cores, 1min)}));
    rig.run_for(1h);
    CHECK(node.shutdowns_begun == (delay < 200ms ? 0 : 1));
    CHECK(node.powered);
    CHECK(node.tasks_killed_by_power == 0);
    CHECK(rig.state_of(id) == TaskState::done);
  }
}

TEST_CASE("an agent on the same subnet relays Wake-on-LAN, and the last of them stays on") {
  Rig rig;
  const Segment subnet{.network = 0xC0000200, .mask = 0xFFFFFF00};
  for (const char* mac : {"02:00:00:00:00:01", "02:00:00:00:00:02"}) {
    Node& node = rig.add_host(8_cores, 8_GiB, [&](HostFacts& facts) { facts.segments = {subnet}; });
    node.behind_a_router = true;
    must(rig.operate().change_power(node.id, {WakeOnLanSwitch{mac, "192.0.2.255"}, true}));
  }
  for (const Node& node : rig.nodes) {
    must(rig.operate().test_power(node.id));
    REQUIRE(rig.run_until([&] { return rig.host(node).proven(); }));
  }
  CHECK(rig.nodes[1].card_checked == "02:00:00:00:00:02");
  rig.run_for(2h);
  CHECK(!rig.nodes[0].powered);
  CHECK(contains(rig.explain(rig.nodes[1]), "relay Wake-on-LAN"));

  SUBCASE("even against an operator, until another is on") {
    must(rig.operate().hold_off(rig.nodes[1].id));
    rig.run_for(1h);
    CHECK(rig.nodes[1].powered);
    must(rig.operate().hold_on(rig.nodes[0].id));
    rig.run_for(5min);
    CHECK(rig.nodes[0].powered);
    CHECK(!rig.nodes[1].powered);
  }
  SUBCASE("unless the coordinator is on that subnet") {
    rig.logic().on_own_segments({subnet});
    CHECK(rig.reaches(rig.nodes[1], PowerState::off));
  }
  SUBCASE("and if it dies, the fault says so") {
    rig.cut_power(rig.nodes[1]);
    rig.run_for(1min);
    rig.submit(job_of({task(1_cores, 1min)}));
    rig.run_for(15min);
    CHECK(contains(rig.explain(rig.nodes[0]), "no host on its subnet is on to relay"));
  }
}

TEST_CASE("waking from suspend needs a proof of its own, and a BMC that calls a sleeper on does no harm") {
  Rig rig;
  Node& plain = rig.add_switched_host();
  Node& node = rig.add_switched_host({}, [](HostFacts& facts) { facts.can_sleep = true; });
  rig.set("idle", "sleep");
  rig.run_for(1h);
  CHECK(plain.shutdowns_begun + node.shutdowns_begun == 0);
  CHECK(contains(rig.explain(plain), "its agent cannot suspend it"));
  CHECK(contains(rig.explain(node), "test-power h1 --sleep"));

  must(rig.operate().test_power(node.id, true));
  REQUIRE(rig.run_until([&] { return rig.host(node).proven(true); }));
  const Duration booked = rig.host(node).record.power.verified_time_off;
  REQUIRE(rig.reaches(node, PowerState::off));
  CHECK(node.asleep);
  rig.run_for(1h);
  must(rig.operate().hold_on(node.id));
  CHECK(rig.reaches(node, PowerState::on));
  CHECK(rig.host(node).record.power.verified_time_off == booked);
  CHECK(rig.count_events("host.fault") == 0);
}

TEST_CASE("a host that wakes and never gets ready stays on, and is not cycled for the same work") {
  Rig rig;
  Node& node = rig.add_switched_host();
  REQUIRE(rig.reaches(node, PowerState::off));
  node.engine_starts_after = 100h;
  rig.submit(job_of({task(1_cores, 1min)}));
  rig.run_for(3h);
  CHECK(node.shutdowns_begun == 1);
  CHECK(rig.count_events("host.not_ready") == 1);
  CHECK(contains(rig.explain(node), "it takes no work: the engine is starting"));
}

TEST_CASE_FIXTURE(Fleet, "work waits a minute, and not a whole boot, for a host whose switch fails") {
  all_off();
  nodes[0].switch_error = "no answer from the BMC";
  for (std::size_t other = 1; other < nodes.size(); ++other) must(operate().drain(nodes[other].id));
  fill_a_host();
  must(operate().resume(nodes[1].id));
  CHECK(run_until([&] { return working() == 1; }, 2min));
  run_for(1h);
  CHECK(count_events("host.fault") == 1);
  CHECK(count_events("host.switch_failed") == 1);
  CHECK(contains(explain(nodes[0]), "no answer from the BMC"));
}

}  // namespace
}  // namespace wattle::test
