#include "agent/logic/scaling/guard.hpp"
#include "core/policy_names.hpp"
#include "tests/scaling/scaled_host.hpp"

namespace wattle::agent {
namespace {

using test::policy_named;
using test::ScaledHost;

TEST_CASE("the factory makes every policy that has a name, and explains a refusal") {
  for (const std::string_view name : scaling_policy_names) CHECK(policy_named(name)->name() == name);
  const ScalingFactory make = scaling_factory(nullptr);
  CHECK(test::contains(describe(make("waterfill").error()), "water-fill"));
  CHECK(test::contains(describe(make("qmix").error()), "no weights"));
}

TEST_CASE("decisions come each slot and at each change, and never on an empty host") {
  ScaledHost host(8_cores, policy_named("water-fill"));
  CHECK(host.scaler.next_decision() == never);
  host.add({.request = 1_cores});
  host.add({.request = 1_cores});
  CHECK(host.scaler.next_decision() == host.now);
  host.decide();
  CHECK(host.scaler.next_decision() == host.now + 30s);
  host.scaler.remove(AttemptId{0}, host.now + 5s);
  CHECK(host.scaler.next_decision() == host.now + 5s);
  host.scaler.remove(AttemptId{1}, host.now + 5s);
  CHECK(host.scaler.next_decision() == never);
}

TEST_CASE("none brings back the requests, and then has nothing to decide") {
  ScaledHost host(8_cores, policy_named("water-fill"));
  host.add({.request = 0.125_cores});
  host.add({.request = 1_cores, .service = true});
  host.decide();
  REQUIRE(host[0].limit == 7_cores);

  host.scaler.set_policy(policy_named("none"));
  CHECK(host.scaler.next_decision() <= host.now);
  host.decide();
  CHECK(host[0].limit == 0.125_cores);
  host.run(1h);
  CHECK(host.scaler.next_decision() == never);

  host.scaler.owner_set_limit(AttemptId{0}, 2.505_cores, host.now);
  CHECK(host.decide().empty());
}

TEST_CASE("uncapped lifts every limit to its ceiling") {
  ScaledHost host(8_cores, policy_named("uncapped"));
  host.add({.request = 1_cores});
  host.add({.request = 1_cores, .ceiling = 3_cores});
  host.decide();
  CHECK(host[0].limit == 8_cores);
  CHECK(host[1].limit == 3_cores);
  CHECK(host.scaler.next_decision() == never);
}

TEST_CASE("water-fill shares by remaining work, between the request and what can be used") {
  ScaledHost host(12_cores, policy_named("water-fill"));
  host.add({.request = 2_cores, .work = CoreSeconds{100}});
  host.add({.request = 1_cores, .work = CoreSeconds{1000}});
  host.add({.request = 1_cores, .work = CoreSeconds{3000}});
  host.add({.request = 1_cores, .ceiling = 2_cores, .work = CoreSeconds{9000}});
  host.decide();
  CHECK(host[0].limit == 2_cores);
  CHECK(host[1].limit == 2_cores);
  CHECK(host[2].limit == 6_cores);
  CHECK(host[3].limit == 2_cores);
}

TEST_CASE("water-fill takes unknown work to last as long as the known") {
  ScaledHost host(12_cores, policy_named("water-fill"));
  host.add({.request = 1_cores, .work = CoreSeconds{1000}});
  host.add({.request = 2_cores});
  host.decide();
  CHECK(host[0].limit == 4_cores);
  CHECK(host[1].limit == 8_cores);
}

TEST_CASE("qmix gives a lone hungry container most of any host within two slots") {
  const struct {
    Cores host;
    Cores request;
    Duration slot;
  } cases[] = {{0.6_cores, 0.1_cores, 1s}, {0.6_cores, 0.3_cores, 2s}, {1_cores, 0.2_cores, 1s},
               {2_cores, 0.25_cores, 1s},  {8_cores, 2_cores, 30s},    {68_cores, 16_cores, 30s},
               {256_cores, 32_cores, 30s}};
  for (const auto& row : cases) {
    for (const int slots_of_work : {0, 30, 5000}) {
      INFO(row.request, " of ", row.host, ", slots of work: ", slots_of_work);
      ScaledHost host(row.host, policy_named("qmix"), row.slot);
      ContainerTerms terms{.request = row.request, .memory = 1_GiB};
      if (slots_of_work > 0) terms.work = row.request * (row.slot * slots_of_work);
      host.add(terms);
      host.decide();
      host.next_slot();
      CHECK(host[0].limit >= row.host * 0.6);
      CHECK(host[0].reason == "qmix");
    }
  }
}

TEST_CASE("qmix raises even a tiny request on a huge host at once") {
  ScaledHost host(256_cores, policy_named("qmix"));
  host.add({.request = 0.1_cores});
  host.decide();
  CHECK(host[0].limit >= 1_cores);
}

TEST_CASE("qmix leaves services to the guard, and shares out the rest") {
  ScaledHost host(8_cores, policy_named("qmix"));
  host.add({.request = 2_cores, .service = true}, 1_cores);
  CHECK(host.decide().empty());
  host.add({.request = 1_cores, .work = CoreSeconds{5000}});
  host.decide();
  host.next_slot();
  CHECK(host[0].limit == 2_cores);
  CHECK(host[1].limit > 3_cores);
}

TEST_CASE("weights that overflow fall back on water-fill") {
  auto tensors = test::must(models::shipped_weights())->tensors();
  for (auto& entry : tensors) std::ranges::fill(entry.second.values, 1e30F);
  const ScalingFactory make = scaling_factory(test::must(models::AgentNetwork::create(tensors, {})));
  ScaledHost host(8_cores, test::must(make("qmix")));
  host.add({.request = 1_cores});
  host.decide();
  CHECK(host[0].limit == 8_cores);
  CHECK(host[0].reason == rule::bad_proposal);
}

}  // namespace
}  // namespace wattle::agent
