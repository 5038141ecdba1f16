#include "platform/clock.hpp"
#include "tests/agent_daemon/engine_fixtures.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Fake = FakeEngine::State;

struct Checked : Supervised {
  /// Runs a task, and checks it once.
  void check(Duration timeout = 1h) {
    const TaskSpec spec{.image = "present",
                        .health = HealthCheck{.command = {"probe"}, .timeout = timeout, .retries = 1}};
    const Assignment task{.attempt = one, .spec = std::make_shared<const TaskSpec>(spec)};
    logic.on_orders({.stamp = {.epoch = 1, .boot = 1, .generation = 1}, .run = {task}}, platform::now());
    REQUIRE(tasks.create(task));
    logic.on_prepared(one);
    std::ignore = logic.advance(platform::now());
    REQUIRE(tasks.start(one));
    logic.on_started(one, platform::now());
    health.check(one);
    deliver_until(mailbox, [&] { return logic.find(one)->status.health != Health::unknown; });
  }

  std::string detail_of_its_end() {
    supervisor.stop({.attempt = one});
    deliver_until(mailbox, [&] { return logic.find(one)->status.outcome.has_value(); });
    const Outcome outcome = logic.find(one)->status.outcome.value();
    CHECK(outcome.ending == Ending::unhealthy);
    return outcome.detail;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Checked,
                  "a task that fails its health check ends with how it failed, and without the output") {
  SUBCASE("an exit code") {
    fake.change([](Fake& state) { state.exec_exit_code = 3; });
    check();
    CHECK(detail_of_its_end() == "the check exited with code 3");
  }
  SUBCASE("a missing program") {
    fake.change([](Fake& state) { state.exec_exit_code = 127; });
    check();
    CHECK(detail_of_its_end() == "the check exited with code 127, as when the image lacks its program");
  }
  SUBCASE("its timeout") {
    check(0s);
    CHECK(detail_of_its_end() == "the check took longer than its timeout");
  }
  SUBCASE("the engine's refusal") {
    fake.change([](Fake& state) { state.exits_at_once = true; });
    check();
    CHECK(detail_of_its_end() == "the engine could not run the check");
  }
}

TEST_CASE_FIXTURE(Checked, "a task that passes its health check runs on") {
  check();
  CHECK(logic.find(one)->status.health == Health::passing);
  CHECK(!logic.find(one)->stop_cause);
  CHECK(health.take_failure(one).empty());
}

}  // namespace wattle::test
