#include "agent/logic/scaling/guard.hpp"
#include "agent/logic/scaling/water_fill.hpp"
#include "core/policy_names.hpp"
#include "core/random.hpp"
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

TEST_CASE("a host where no limit could change needs no decisions") {
  ScaledHost pinned(8_cores, policy_named("qmix"));
  pinned.add({.request = 2_cores, .ceiling = 2_cores});
  CHECK(pinned.scaler.next_decision() == never);
  pinned.add({.request = 1_cores});
  pinned.decide();
  CHECK(pinned.scaler.next_decision() == pinned.now + 30s);
  pinned.scaler.owner_set_limit(AttemptId{1}, 1_cores, pinned.now);
  pinned.decide();
  CHECK(pinned.scaler.next_decision() == never);
  pinned.scaler.owner_set_limit(AttemptId{0}, 4_cores, pinned.now);
  pinned.decide();
  CHECK(pinned.scaler.next_decision() == pinned.now + 30s);

  ScaledHost unscaled(8_cores, policy_named("none"));
  unscaled.add({.request = 2_cores});
  CHECK(unscaled.scaler.next_decision() == never);
  unscaled.add({.request = 9_cores});
  CHECK(unscaled.scaler.next_decision() == unscaled.now);
  unscaled.decide();
  CHECK(unscaled[1].limit == 8_cores);
}

TEST_CASE("as published, limits change at the slot's start, or to make room for a newcomer") {
  ScaledHost host(12_cores, policy_named("water-fill"), 30s, {.decide_between_slots = false});
  const Time boundary{1020s};
  host.add({.request = 1_cores, .work = CoreSeconds{1e6}});
  host.add({.request = 1_cores, .work = CoreSeconds{3e6}});
  CHECK(host.decide().empty());
  CHECK(host.scaler.next_decision() == boundary);
  host.next_slot();
  CHECK(host[0].limit == 3_cores);
  CHECK(host[1].limit == 9_cores);

  host.run(10s);
  host.add({.request = 5_cores, .work = CoreSeconds{1e9}});
  CHECK(host.scaler.next_decision() == host.now);
  host.decide();
  CHECK(host[0].limit == 2_cores);
  CHECK(host[1].limit == 5_cores);
  CHECK(host[2].limit == 5_cores);
  host.scaler.remove(AttemptId{0}, host.now);
  CHECK(host.scaler.next_decision() == boundary + 30s);
  host.next_slot();
  CHECK(host[2].limit == 11_cores);
  CHECK(host.scaler.next_decision() == boundary + 60s);
}

TEST_CASE("as published, a deadline at risk gets no help") {
  for (const bool rescue : {true, false}) {
    ScaledHost host(8_cores, policy_named("water-fill"), 30s, {.rescue_deadlines = rescue});
    host.add({.request = 1_cores, .work = CoreSeconds{200}, .deadline = host.now + 100s});
    host.add({.request = 1_cores, .work = CoreSeconds{1e6}});
    host.decide();
    CHECK(host[0].limit == (rescue ? 3.2_cores : 1_cores));
  }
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

TEST_CASE("sharing in proportion finds the level that bisection does") {
  Random random{1};
  for (int round = 0; round < 500; ++round) {
    std::vector<Claim> claims;
    for (std::size_t i = 0, count = 1 + random.below(12); i < count; ++i) {
      const double least = random.uniform(0.1, 4);
      claims.push_back(
          {i, random.log_uniform(1e-3, 1e6), least, least + random.pick({{0, 1}, {2, 2}, {60, 2}})});
    }
    const double cores = random.uniform(1, 80);
    const auto at = [](const Claim& claim, double level) {
      return std::clamp(claim.weight * level, claim.least, claim.most);
    };
    double low = 1e-12;
    double high = 1e9;
    for (int i = 0; i < 60; ++i) {
      const double level = std::sqrt(low * high);
      double sum = 0;
      for (const Claim& claim : claims) sum += at(claim, level);
      (sum <= cores ? low : high) = level;
    }
    Proposal shares(claims.size());
    std::vector<Claim> used_up = claims;
    fill_in_proportion(cores, used_up, shares);
    for (const Claim& claim : claims) CHECK(shares[claim.index] == doctest::Approx(at(claim, low)));
  }
}

TEST_CASE("round-robin gives one container a slot the spare cores, and passes on what it cannot use") {
  ScaledHost host(10_cores, policy_named("round-robin"));
  host.add({.request = 1_cores});
  host.add({.request = 1_cores, .ceiling = 3_cores});
  host.add({.request = 2_cores});
  const auto limits = [&] { return std::vector{host[0].limit, host[1].limit, host[2].limit}; };
  host.decide();
  CHECK(limits() == std::vector{7_cores, 1_cores, 2_cores});
  host.next_slot();
  CHECK(limits() == std::vector{1_cores, 3_cores, 6_cores});
  CHECK(host.decide().empty());
  host.next_slot();
  CHECK(limits() == std::vector{1_cores, 1_cores, 8_cores});
  host.next_slot();
  CHECK(limits() == std::vector{7_cores, 1_cores, 2_cores});
}

TEST_CASE("threshold shares spare cores evenly up to 80% of the host") {
  ScaledHost host(20_cores, policy_named("threshold"));
  host.add({.request = 1_cores, .ceiling = 2_cores});
  host.add({.request = 2_cores});
  host.add({.request = 4_cores});
  host.decide();
  CHECK(host[0].limit == 2_cores);
  CHECK(host[1].limit == 6_cores);
  CHECK(host[2].limit == 8_cores);
  host.add({.request = 10_cores});
  host.decide();
  CHECK(host[2].limit == 4_cores);
}

TEST_CASE("q-threshold learns the cheapest utilisation of its host, and keeps it through a boot") {
  // A core-second costs idle / u + cpu_squared * u, which is least at the root of their ratio.
  const struct {
    PowerCurve curve;
    Cores best;
  } cases[] = {{{.idle = {49}, .cpu_squared = {100}}, 7_cores},
               {{.idle = {150}, .cpu_squared = {100}}, 10_cores}};
  for (const auto& row : cases) {
    int untrained = 0;
    int trained = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const ScalingFactory make = scaling_factory(nullptr, seed);
      const auto slots_at_best = [&](int slots) {
        ScaledHost host(10_cores, test::must(make("q-threshold")), 30s, {}, row.curve);
        host.add({.request = 2_cores});
        int count = 0;
        for (int slot = 0; slot < slots; ++slot) {
          host.next_slot();
          count += host[0].limit == row.best ? 1 : 0;
        }
        return count;
      };
      untrained += slots_at_best(10);
      slots_at_best(500);
      trained += slots_at_best(10);
    }
    CHECK(untrained < 50);
    CHECK(trained > 90);
  }
}

TEST_CASE("water-fill takes unknown work to last as long as the known") {
  ScaledHost host(12_cores, policy_named("water-fill"));
  host.add({.request = 1_cores, .work = CoreSeconds{1000}});
  host.add({.request = 2_cores});
  host.decide();
  CHECK(host[0].limit == 4_cores);
  CHECK(host[1].limit == 8_cores);
}

TEST_CASE("qmix gives a lone hungry container most of a host within two slots, or doubles a wide one") {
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
      // Of unknown speed-up, a wide task is likely to waste more than that.
      CHECK(host[0].limit >= (row.request >= 16_cores ? row.request * 2 : row.host * 0.6));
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
