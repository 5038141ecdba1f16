#include "tests/coordinator/rig.hpp"

namespace wattle::test {
namespace {

const Owner ada{1001, "ada"};
const Owner ben{1002, "ben"};

void in_room_b(HostFacts& facts) { facts.labels = {{"room", "b"}}; }

std::string outcome_of(Rig& rig, const Owner& user, const LeaseWish& wish) {
  const auto hosts = rig.logic().reserve(user, wish, rig.now);
  return hosts ? std::to_string(hosts->size()) : describe(hosts.error());
}

TEST_CASE("a lease wakes a host, outlasts a restart, and lets it go when it ends") {
  Rig rig;
  const Node& node = rig.add_switched_host();
  REQUIRE(rig.reaches(node, PowerState::off));
  const Time end = rig.now + 4h;
  must(rig.logic().reserve(ada, {"h0", 4h}, rig.now));
  CHECK(rig.reaches(node, PowerState::on, 2min));
  must(rig.logic().reserve(ada, {"h0", 1min}, rig.now));
  rig.run_for(1h);
  rig.kill_coordinator();
  rig.start_coordinator();
  rig.run_for(1min);
  CHECK(contains(rig.explain(node), "ada has reserved it"));
  CHECK(must(rig.logic().release(ben, "h0", false, rig.now)).empty());
  CHECK(rig.reaches(node, PowerState::closing, 4h));
  CHECK(rig.now >= end);
  CHECK(rig.now < end + 30min);
}

TEST_CASE("a lease that comes at any moment of a shutdown ends with the host on") {
  for (const PowerState moment : {PowerState::closing, PowerState::stopping, PowerState::off}) {
    Rig rig;
    const Node& node = rig.add_switched_host();
    REQUIRE(rig.reaches(node, moment));
    must(rig.logic().reserve(ada, {"h0", 1h}, rig.now));
    rig.run_for(5min);
    CHECK(rig.host(node).record.power.state == PowerState::on);
    CHECK(node.powered);
  }
}

TEST_CASE("a label takes hosts that are on before it wakes any, and asking again takes no more") {
  Rig rig;
  const Node& off = rig.add_switched_host({}, in_room_b);
  const Node& on = rig.add_host(8_cores, 8_GiB, in_room_b);
  REQUIRE(rig.reaches(off, PowerState::off));
  for (int ask = 0; ask < 2; ++ask)
    CHECK(must(rig.logic().reserve(ada, {"room=b", 1h}, rig.now)) == std::vector{on.id});
  CHECK(contains(outcome_of(rig, ada, {"room=b", 1h, 3, 3}), "only 2 such host(s)"));
  rig.run_for(5min);
  CHECK(off.switch_ons == 0);
  CHECK(outcome_of(rig, ada, {"room=b", 1h, 3, 1}) == "2");
  CHECK(rig.reaches(off, PowerState::on, 2min));
}

TEST_CASE("a lease passes neither a cap, the longest time, nor an operator's hold") {
  Rig rig;
  const Node& held = rig.add_switched_host();
  rig.add_host();
  rig.add_host();
  rig.logic().set_caps({{.reservations = 1}});
  CHECK(contains(outcome_of(rig, ada, {"h0", 13h}), "power.max_reservation is 12h"));
  CHECK(outcome_of(rig, ada, {"h0", 12h}) == "1");
  CHECK(contains(outcome_of(rig, ada, {"h1", 1h}), "the cap of 1 reserved host(s) on the user ada"));
  CHECK(outcome_of(rig, ben, {.target = "h2", .span = 100h, .by_operator = true}) == "1");
  must(rig.operate().hold_off(held.id));
  CHECK(rig.reaches(held, PowerState::off, 5min));
  CHECK(contains(outcome_of(rig, ada, {"h0", 1h}), "an operator holds it off"));
  rig.run_for(1h);
  CHECK(held.switch_ons == 0);
}

}  // namespace
}  // namespace wattle::test
