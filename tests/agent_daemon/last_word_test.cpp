// The last word up to its last look, on a host that has no way to go down. tests/agent_power has the rest.

#include "agent/daemon/power/last_word.hpp"

#include "agent/logic/scaling/factory.hpp"
#include "agent/logic/scaling/policy.hpp"
#include "tests/accounting/fake_machine.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

TEST_CASE("a new identity calls an agreed shutdown off, and the next coordinator may count from lower down") {
  using namespace agent;
  constexpr Time start{1h};
  const FakeMachine machine;
  const platform::AgentConfig config;
  Agent logic = must(Agent::create({.scaling = "none", .make_policy = scaling_factory({})}, {}, start));
  LastWord last_word(
      {logic, config, machine.sampler.machine(), machine.sampler, std::make_shared<platform::Mailbox>(), {}});

  last_word.on_orders({.shutdown = ShutdownRequest{100, start + 1min}}, start);
  last_word.go_down(start);
  REQUIRE(last_word.next_wakeup(start) == start + 250ms);
  last_word.on_new_identity(start);
  CHECK(last_word.next_wakeup(start) == never);

  const Time later = start + 1h;
  last_word.on_orders({.shutdown = ShutdownRequest{5, later + 1min}}, later);
  last_word.go_down(later);
  last_word.advance(later);
  CHECK(last_word.next_wakeup(later) == later + 250ms);
}

}  // namespace wattle::test
