#include <rapidcheck.h>

#include <limits>

#include "tests/scaling/scaled_host.hpp"

namespace wattle::agent {
namespace {

template <class T>
T between(T least, T most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(least, most + 1));
}
bool one_in(int count) { return between(1, count) == 1; }

double wild_number() {
  using Limits = std::numeric_limits<double>;
  if (one_in(40)) return *rc::gen::element(Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity());
  if (one_in(5))
    return *rc::gen::element(0.0, -1.0, 1e19, Limits::max(), Limits::lowest(), Limits::denorm_min());
  return between(0, 1'000'000) / 10'007.0;
}

ContainerTerms wild_terms(Cores free, Time now) {
  ContainerTerms terms{
      .request = {between<std::int64_t>(1, std::max<std::int64_t>(free.value / between(1, 8), 1))},
      .service = one_in(4)};
  terms.ceiling = terms.request + Cores{one_in(2) ? between(0, 3000) : 1'000'000};
  if (!one_in(4)) terms.work = CoreSeconds{wild_number()};
  if (one_in(2)) terms.deadline = now + between(-20, 300) * 1s;
  return terms;
}

void check_limits(test::ScaledHost& host, const std::vector<ContainerTerms>& terms, Cores cores,
                  bool shared) {
  Cores sum;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Cores limit = host[i].limit;
    RC_ASSERT(limit.value >= terms[i].request.value);
    RC_ASSERT(limit.value <= std::min(terms[i].ceiling, cores).value);
    RC_ASSERT(limit == terms[i].request || limit.value % core_step.value == 0);
    sum += limit;
  }
  if (shared) RC_ASSERT(sum.value <= cores.value);
}

TEST_CASE("no proposal, however wild, gets past the guard") {
  CHECK(rc::check([] {
    const Cores cores{between(100, 100'000)};
    const bool shared = !one_in(5);
    Proposal answer;
    test::ScaledHost host(cores, std::make_unique<test::ScriptedScaling>(answer, shared));
    std::vector<ContainerTerms> terms;
    Cores free = cores;

    for (int round = 0; round < 30; ++round) {
      if (free > Cores{} && one_in(3)) {
        terms.push_back(wild_terms(free, host.now));
        free -= terms.back().request;
        host.add(terms.back());
      }
      for (auto& container : host.containers)
        container.appetite = Cores{between<std::int64_t>(0, cores.value)};
      host.run(between(0, 20'000) * 1ms);
      if (one_in(10)) host.now += 100s;
      if (one_in(10))
        host.scaler.observe(AttemptId{0}, {.cpu = {wild_number()}, .throttled_periods = 9}, host.now);

      answer.resize(one_in(20) ? between(0, 12) : terms.size());
      std::ranges::generate(answer, wild_number);
      host.decide();
      check_limits(host, terms, cores, shared);
    }
  }));
}

}  // namespace
}  // namespace wattle::agent
