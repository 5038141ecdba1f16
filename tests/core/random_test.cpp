#include "core/random.hpp"

#include "tests/support/check.hpp"

namespace wattle {
namespace {

template <class Draw>
double mean_of(Draw draw) {
  constexpr int count = 100'000;
  Random random{1};
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += static_cast<double>(draw(random));
  return sum / count;
}

auto about(double value) { return doctest::Approx(value).epsilon(0.01).scale(0); }

TEST_CASE("with no seed the generator gives SplitMix64's known sequence") {
  Random random(std::initializer_list<std::uint64_t>{});
  CHECK(random.next() == 0xe220a8397b1dcdaf);
  CHECK(random.next() == 0x6e789e6aa1b965f4);
}

TEST_CASE("the order of the seeds matters") {
  CHECK(Random{1, 2}.next() == Random{1, 2}.next());
  CHECK(Random{1, 2}.next() != Random{2, 1}.next());
}

TEST_CASE("the distributions have the means of their definitions") {
  CHECK(mean_of([](Random& random) { return random.uniform(2, 4); }) == about(3));
  CHECK(mean_of([](Random& random) { return random.below(5); }) == about(2));
  CHECK(mean_of([](Random& random) { return random.exponential(7); }) == about(7));
  CHECK(mean_of([](Random& random) { return random.log_normal(0.5); }) == about(std::exp(0.125)));
  CHECK(mean_of([](Random& random) { return random.log_uniform(1, 10); }) == about(9 / std::log(10)));
  CHECK(mean_of([](Random& random) { return random.pick({{1, 3}, {5, 1}}); }) == about(2));
}

}  // namespace
}  // namespace wattle
