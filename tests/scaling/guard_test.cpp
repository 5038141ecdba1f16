#include "agent/logic/scaling/guard.hpp"

#include <cmath>

#include "tests/scaling/scaled_host.hpp"

namespace wattle::agent {
namespace {

struct Guarded {
  Proposal answer;
  test::ScaledHost host{8_cores, std::make_unique<test::ScriptedScaling>(answer)};

  void propose(Proposal cores) {
    answer = std::move(cores);
    host.decide();
  }
  [[nodiscard]] bool has(std::size_t index, Cores limit, std::string_view reason) {
    const bool same = host[index].limit == limit && host[index].reason == reason;
    if (!same) MESSAGE("it has ", host[index].limit, ": ", host[index].reason);
    return same;
  }
};

TEST_CASE_FIXTURE(Guarded, "a limit stays between the request and the ceiling, in whole steps") {
  host.add({.request = 0.125_cores, .ceiling = 3_cores});
  propose({1.2371});
  CHECK(has(0, 1.23_cores, "scripted"));
  propose({1e300});
  CHECK(has(0, 3_cores, rule::ceiling));
  propose({-4});
  CHECK(has(0, 0.125_cores, rule::request));
}

TEST_CASE_FIXTURE(Guarded, "wishes beyond the host are cut in proportion") {
  host.add({.request = 1_cores});
  host.add({.request = 3_cores});
  propose({7, 5});
  CHECK(has(0, 4_cores, rule::host_full));
  CHECK(has(1, 4_cores, rule::host_full));
}

TEST_CASE_FIXTURE(Guarded, "cuts come before raises, and an unchanged limit is not written") {
  for (int i = 0; i < 3; ++i) host.add({.request = 1_cores});
  propose({1, 2, 5});
  answer = {5, 2, 1};
  const std::vector<Resize> resizes = host.decide();
  REQUIRE(resizes.size() == 2);
  CHECK(resizes[0].attempt == AttemptId{2});
  CHECK(resizes[1].attempt == AttemptId{0});
}

TEST_CASE_FIXTURE(Guarded, "a deadline at risk gets cores before the policy's favourite") {
  // It needs a pace of 2.1 with the margin, and the 1.1 above its request count half.
  host.add({.request = 1_cores, .work = CoreSeconds{200}, .deadline = host.now + 100s});
  host.add({.request = 1_cores, .work = CoreSeconds{200}, .deadline = host.now + 1000s});
  propose({1, 8});
  CHECK(has(0, 3.2_cores, rule::deadline));
  CHECK(has(1, 4.8_cores, rule::host_full));
}

TEST_CASE_FIXTURE(Guarded, "hopeless and missed deadlines do not starve one that can be met") {
  host.add({.request = 1_cores, .ceiling = 2_cores, .deadline = host.now - 1s});
  host.add({.request = 1_cores, .work = CoreSeconds{1e6}, .deadline = host.now + 10s});
  host.add({.request = 1_cores, .work = CoreSeconds{200}, .deadline = host.now + 100s});
  propose({1, 1, 1});
  CHECK(host[0].limit == 1_cores);
  CHECK(has(1, 3.8_cores, rule::deadline));
  CHECK(has(2, 3.2_cores, rule::deadline));
}

TEST_CASE_FIXTURE(Guarded, "unused cores are taken back, and return with the appetite") {
  host.add({.request = 1_cores}, 2_cores);
  propose({8});
  host.next_slot();
  CHECK(has(0, 2.11_cores, rule::unused));
  host.run(30s);
  CHECK(host.decide().empty());
  host[0].appetite = 8_cores;
  host.next_slot();
  CHECK(has(0, 8_cores, "scripted"));
}

TEST_CASE_FIXTURE(Guarded, "a moment of idleness is no reason to take cores back") {
  host.add({.request = 1_cores}, 0_cores);
  propose({8});
  host.run(100ms);
  CHECK(host.decide().empty());
}

TEST_CASE_FIXTURE(Guarded, "a throttled service gets relief at once, and keeps it while it is used") {
  host.add({.request = 1_cores, .service = true}, 0.5_cores);
  host.add({.request = 1_cores});
  propose({1, 7});
  host.run(1s);
  CHECK(host.scaler.next_decision() == host.now + 29s);

  host[0].appetite = 1.6_cores;
  host.run(1s);
  CHECK(host.scaler.next_decision() == host.now);
  host.run(1ms);  // A daemon samples once more before it decides.
  host.decide();
  CHECK(has(0, 2_cores, rule::service));
  CHECK(host[1].limit == 6_cores);

  CHECK(host.decide().empty());
  host.next_slot();
  CHECK(host[0].limit == 2_cores);
  host[0].appetite = 0.5_cores;
  host.next_slot();
  CHECK(host[0].limit == 1_cores);
  CHECK(host[1].limit == 7_cores);
}

TEST_CASE_FIXTURE(Guarded, "a service that cannot be raised does not hurry decisions") {
  host.add({.request = 1_cores, .service = true});
  host.add({.request = 7_cores});
  propose({1, 7});
  host.run(1s);
  CHECK(host.scaler.next_decision() == host.now + 29s);
}

TEST_CASE_FIXTURE(Guarded, "bad input and bad answers fall back on water-fill") {
  host.add({.request = 1_cores, .work = CoreSeconds{1000}});
  host.add({.request = 1_cores, .work = CoreSeconds{3000}});
  answer = {7, 1};
  std::string_view reason = rule::stale_input;
  SUBCASE("no counters for over two slots") { host.now += 61s; }
  SUBCASE("a counter that is not finite") { host.scaler.observe(AttemptId{0}, {.cpu = {NAN}}, host.now); }
  SUBCASE("a counter that went back") {
    host.run(1s);
    for (const AttemptId id : {AttemptId{0}, AttemptId{1}}) host.scaler.observe(id, {}, host.now);
  }
  SUBCASE("an answer that is not finite") {
    answer[1] = INFINITY;
    reason = rule::bad_proposal;
  }
  SUBCASE("too short an answer") {
    answer.pop_back();
    reason = rule::bad_proposal;
  }
  host.decide();
  CHECK(has(0, 2_cores, reason));
  CHECK(has(1, 6_cores, reason));

  host.run(1s);
  propose({7, 1});
  CHECK(has(1, 1_cores, "scripted"));
}

TEST_CASE_FIXTURE(Guarded, "a limit that the owner sets is the new ceiling, even below the request") {
  host.add({.request = 2_cores, .work = CoreSeconds{1e6}, .deadline = host.now + 1min});
  propose({4});
  host.scaler.owner_set_limit(AttemptId{0}, host[0].limit = 1_cores, host.now);
  for (int slot = 0; slot < 3; ++slot) {
    host.run(30s);
    CHECK(host.decide().empty());
  }
}

TEST_CASE_FIXTURE(Guarded, "an adopted container is not judged by its past under other limits") {
  host.scaler.add(AttemptId{0}, {.request = 1_cores, .ceiling = 8_cores, .started = host.now - 500s},
                  host.now);
  host.scaler.observe(AttemptId{0}, {.cpu = {10}, .periods = 5000}, host.now);
  answer = {8};
  const std::vector<Resize> resizes = host.scaler.decide(host.now);
  REQUIRE(resizes.size() == 1);
  CHECK(resizes[0].limit == 8_cores);
}

}  // namespace
}  // namespace wattle::agent
