#include "core/tariff.hpp"

#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;
using Steps = std::vector<Tariff::Step>;

constexpr Time at(Duration since) { return Time(since); }
constexpr Watts kilowatt{1000};

TEST_CASE("a tariff charges each step at its value, and nothing where it has none") {
  const Tariff tariff({{at(1h), 2}, {at(2h), std::nullopt}, {at(3h), -4}}, at(5h));
  CHECK(tariff.mean(at(1h), at(2h)) == 2);
  CHECK(tariff.mean(at(4h), at(5h)) == -4);
  CHECK_FALSE(tariff.mean(at(59min), at(2h)));
  CHECK_FALSE(tariff.mean(at(1h), at(4h)));
  CHECK_FALSE(tariff.mean(at(4h), at(6h)));
  const Charge charge = tariff.charge(kilowatt, at(0h), at(6h));
  CHECK(charge.amount == Approx(2 - 8));
  CHECK(charge.uncovered == kilowatt * 3h);
  CHECK(tariff.counted_from(at(3h)).mean(at(0h), at(2h)) == -4);
  CHECK(tariff.steps_between(at(90min), at(4h)) ==
        Steps{{at(90min), 2}, {at(2h), {}}, {at(3h), -4}, {at(4h), {}}});
}

TEST_CASE("a daily tariff never runs out, and its last step lasts through midnight") {
  const Tariff tariff = Tariff::daily({{7h, 3}, {22h, 1}}, [](Time) { return 2h; });
  for (const Duration day : {0h, 24h * 50'000}) {
    CHECK(tariff.mean(at(day), at(day + 5h)) == 1);
    CHECK(tariff.mean(at(day + 4h), at(day + 6h)) == 2);
    CHECK(tariff.charge(kilowatt, at(day), at(day + 48h)).amount == Approx(2 * (15 * 3 + 9)));
  }
  CHECK(tariff.counted_from(at(24h * 100 + 4h)).mean(at(0h), at(2h)) == 2);
}

TEST_CASE("a daily tariff follows the clock on the wall when that changes") {
  const auto night_with = [](Duration change) {
    const auto zone = [change](Time time) { return time < at(2h) ? Duration{} : change; };
    return Tariff::daily({{0h, 1}, {7h, 0}}, zone).charge(kilowatt, at(0h), at(12h)).amount;
  };
  CHECK(night_with(1h) == Approx(6));
  CHECK(night_with(-1h) == Approx(8));
}

}  // namespace
}  // namespace wattle::test
