#include "core/tariff.hpp"

#include <algorithm>

namespace wattle {

Tariff::Tariff(std::vector<Step> steps, Time end) : steps_(std::move(steps)), integrals_{0}, end_(end) {
  for (std::size_t next = 1; next < steps_.size(); ++next) {
    const Step& step = steps_[next - 1];
    integrals_.push_back(integrals_.back() + step.value * to_seconds(steps_[next].from - step.from));
  }
}

double Tariff::integral_to(Time time) const {
  const auto step = std::ranges::upper_bound(steps_, time, {}, &Step::from) - 1;
  return integrals_[step - steps_.begin()] + step->value * to_seconds(time - step->from);
}

std::optional<double> Tariff::mean(Time from, Time to) const {
  if (steps_.empty() || from < steps_.front().from || to > end_ || to <= from) return std::nullopt;
  return (integral_to(to) - integral_to(from)) / to_seconds(to - from);
}

}  // namespace wattle
