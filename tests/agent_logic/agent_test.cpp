// The agent's state machine against orders that no sound coordinator sends in this order. Its ordinary
// life is tested together with the coordinator's, in tests/coordinator.

#include "agent/logic/agent.hpp"

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;

constexpr Time start{1h};
constexpr AttemptId first{1};
constexpr std::uint64_t boot = 7;

Agent make_agent(bool can_shut_down = true) {
  return must(Agent::create({.facts = {.capacity = {8_cores, 8_GiB}, .can_shut_down = can_shut_down},
                             .boot = boot,
                             .scaling = "uncapped",
                             .make_policy = scaling_factory(nullptr)},
                            {}, start));
}

HostOrders run_first(Stamp stamp) {
  const TaskSpec spec{.cores = 2_cores, .max_cores = 6_cores};
  return {.stamp = stamp, .run = {{.attempt = first, .spec = std::make_shared<const TaskSpec>(spec)}}};
}

HostOrders shut_down(std::uint64_t generation, std::uint64_t request) {
  return {.stamp = {1, boot, generation}, .shutdown = ShutdownRequest{request, start + 1min}};
}

template <class Wanted>
std::optional<Wanted> among(const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) {
    if (const auto* found = std::get_if<Wanted>(&effect)) return *found;
  }
  return std::nullopt;
}

std::string objections_in(const std::vector<Effect>& effects) {
  CHECK(!among<ShutDown>(effects));
  return among<SendReport>(effects).value().report.shutdown.value().objections.at(0);
}

std::vector<Effect> start_first(Agent& agent) {
  agent.on_orders(run_first({1, boot, 1}), start);
  agent.on_prepared(first);
  const auto before_saving = agent.advance(start);
  CHECK(!among<Start>(before_saving));
  agent.on_saved(among<Save>(before_saving).value().id);
  CHECK(among<Start>(agent.advance(start)));
  agent.on_started(first, start);
  return agent.advance(start);
}

TEST_CASE("orders for another boot, from an older coordinator or out of turn are ignored") {
  Agent agent = make_agent();
  agent.on_orders({.stamp = {5, boot, 10}}, start);
  for (const Stamp stale :
       {Stamp{5, boot - 1, 11}, Stamp{4, boot, 99}, Stamp{5, boot, 9}, Stamp{5, boot, 10}}) {
    agent.on_orders(run_first(stale), start);
    CHECK(!among<Prepare>(agent.advance(start)));
  }
  agent.on_orders(run_first({6, boot, 1}), start);
  CHECK(among<Prepare>(agent.advance(start)));
}

TEST_CASE("leaving a task out of the orders, or asking to forget it early, does not stop it") {
  Agent agent = make_agent();
  CHECK(among<Resize>(start_first(agent)).value().limit == 6_cores);
  agent.on_orders({.stamp = {2, boot, 1}, .forget = {first}}, start);
  const auto effects = agent.advance(start + 1h);
  CHECK(!among<Stop>(effects));
  CHECK(!among<Remove>(effects));
  CHECK(agent.find(first)->status.phase == AttemptPhase::running);
}

TEST_CASE("an attempt is reported as ended only once its log is collected") {
  Agent agent = make_agent();
  start_first(agent);
  agent.on_ended(first, {.exit_code = 3}, start + 1s);
  const auto effects = agent.advance(start + 1s);
  CHECK(among<CollectLogs>(effects));
  CHECK(among<SendReport>(effects).value().report.attempts.at(0).phase == AttemptPhase::finishing);
  agent.on_logs_collected(first);
  CHECK(among<SendReport>(agent.advance(start + 1s)).value().report.attempts.at(0).phase ==
        AttemptPhase::ended);
}

TEST_CASE("a stop is repeated until the engine obeys") {
  Agent agent = make_agent();
  start_first(agent);
  agent.on_orders({.stamp = {1, boot, 2}, .stop = {first}}, start);
  CHECK(among<Stop>(agent.advance(start)));
  CHECK(!among<Stop>(agent.advance(start + 1s)));
  CHECK(among<Stop>(agent.advance(start + 1min)));
}

TEST_CASE("a request to shut down works once, after the report that says so, and closes the host") {
  Agent agent = make_agent();
  agent.on_orders(shut_down(1, 40), start);
  CHECK(among<CheckShutdown>(agent.advance(start)));
  agent.on_shutdown_checked(40, {}, start);
  const auto effects = agent.advance(start);
  REQUIRE(effects.size() == 2);
  CHECK(std::get<SendReport>(effects[0]).report.shutdown == ShutdownAnswer{40});
  CHECK(std::holds_alternative<ShutDown>(effects[1]));

  HostOrders again = run_first({1, boot, 2});
  again.shutdown = shut_down(2, 40).shutdown;
  agent.on_orders(again, start);
  agent.on_shutdown_checked(40, {}, start);
  CHECK(agent.advance(start).empty());

  agent.on_shutdown_failed({"logind said no"});
  CHECK(objections_in(agent.advance(start)) == "logind said no");
}

TEST_CASE("consent to one request to shut down does not pass to the next") {
  Agent agent = make_agent();
  agent.on_orders(shut_down(1, 40), start);
  CHECK(among<CheckShutdown>(agent.advance(start)));
  agent.on_shutdown_checked(40, {}, start);
  agent.on_orders(shut_down(2, 41), start);
  const auto effects = agent.advance(start);
  CHECK(among<CheckShutdown>(effects).value().request == 41);
  CHECK(!among<ShutDown>(effects));
}

TEST_CASE("the host has the last word") {
  SUBCASE("its configuration names no method") {
    Agent agent = make_agent(false);
    agent.on_orders(shut_down(1, 40), start);
    CHECK(contains(objections_in(agent.advance(start)), "no way to shut down"));
  }
  SUBCASE("it runs a task") {
    Agent agent = make_agent();
    start_first(agent);
    agent.on_orders(shut_down(2, 40), start);
    CHECK(contains(objections_in(agent.advance(start)), "still holds 1"));
  }
  SUBCASE("the request expired while it checked") {
    Agent agent = make_agent();
    agent.on_orders(shut_down(1, 40), start);
    agent.on_shutdown_checked(40, {}, start + 1min);
    CHECK(contains(objections_in(agent.advance(start + 1min)), "expired"));
  }
  SUBCASE("the request was withdrawn while it checked") {
    Agent agent = make_agent();
    agent.on_orders(shut_down(1, 40), start);
    agent.on_orders(run_first({1, boot, 2}), start);
    agent.on_shutdown_checked(40, {}, start);
    const auto effects = agent.advance(start);
    CHECK(!among<ShutDown>(effects));
    CHECK(among<Prepare>(effects));
  }
}

}  // namespace
}  // namespace wattle::test
