#include "core/tariff.hpp"

#include <algorithm>

namespace wattle {

Tariff::Tariff(std::vector<Step> steps, Time end) : steps_(std::move(steps)), sums_(1) {
  steps_.push_back({end, std::nullopt});
  for (std::size_t next = 1; next < steps_.size(); ++next) {
    const Step& step = steps_[next - 1];
    const Duration covered = step.value ? steps_[next].from - step.from : Duration::zero();
    sums_.push_back({sums_.back().integral + step.value.value_or(0) * to_seconds(covered),
                     sums_.back().covered + covered});
  }
}

Tariff Tariff::daily(std::vector<DailyStep> steps, std::function<Duration(Time)> zone) {
  Tariff tariff;
  tariff.daily_ = std::move(steps);
  tariff.zone_ = zone ? std::move(zone) : [](Time) { return Duration::zero(); };
  return tariff;
}

Tariff Tariff::counted_from(Time origin) const {
  const Duration shift = origin.time_since_epoch();
  if (!daily_.empty())
    return daily(daily_, [zone = zone_, shift](Time time) { return shift + zone(time + shift); });
  Tariff shifted = *this;
  for (Step& step : shifted.steps_) step.from -= shift;
  return shifted;
}

Tariff::Stretch Tariff::daily_stretch_at(Time time) const {
  const Duration offset = zone_(time);
  const Duration of_day = time + offset - std::chrono::floor<std::chrono::days>(time + offset);
  const auto next = std::ranges::upper_bound(daily_, of_day, {}, &DailyStep::from);
  Time until = time - of_day + (next == daily_.end() ? daily_.front().from + 24h : next->from);
  // If the clocks change before then, the stretch ends there.
  if (zone_(until) != offset) {
    for (Time unchanged = time; until - unchanged > 1us;) {
      const Time middle = unchanged + (until - unchanged) / 2;
      (zone_(middle) == offset ? unchanged : until) = middle;
    }
  }
  return {(next == daily_.begin() ? daily_.back() : next[-1]).value, until};
}

Tariff::Stretch Tariff::stretch_at(Time time) const {
  if (!daily_.empty()) return daily_stretch_at(time);
  const auto next = std::ranges::upper_bound(steps_, time, {}, &Step::from);
  return {next == steps_.begin() ? std::nullopt : next[-1].value, next == steps_.end() ? never : next->from};
}

Tariff::Sum Tariff::sum_to(Time time) const {
  const auto next = std::ranges::upper_bound(steps_, time, {}, &Step::from);
  if (next == steps_.begin()) return {};
  const Step& step = next[-1];
  const Sum& before = sums_[next - steps_.begin() - 1];
  if (!step.value) return before;
  return {before.integral + *step.value * to_seconds(time - step.from), before.covered + (time - step.from)};
}

Tariff::Sum Tariff::sum(Time from, Time to) const {
  if (to <= from) return {};
  if (daily_.empty()) {
    const Sum before = sum_to(from);
    const Sum after = sum_to(to);
    return {after.integral - before.integral, after.covered - before.covered};
  }
  Sum whole{.covered = to - from};
  while (from < to) {
    const Stretch stretch = daily_stretch_at(from);
    whole.integral += *stretch.value * to_seconds(std::min(stretch.until, to) - from);
    from = stretch.until;
  }
  return whole;
}

std::optional<double> Tariff::mean(Time from, Time to) const {
  const Sum whole = sum(from, to);
  if (to <= from || whole.covered < to - from) return std::nullopt;
  return whole.integral / to_seconds(to - from);
}

Charge Tariff::charge(Watts power, Time from, Time to) const {
  if (to <= from) return {};
  const Sum whole = sum(from, to);
  return {power.value * whole.integral / kilowatt_hour.value, power * (to - from - whole.covered)};
}

Duration Tariff::uncovered(Time from, Time to) const {
  return std::max(to - from, Duration::zero()) - sum(from, to).covered;
}

std::vector<Tariff::Step> Tariff::steps_between(Time from, Time to) const {
  std::vector<Step> steps;
  while (from < to) {
    const Stretch stretch = stretch_at(from);
    if (steps.empty() || steps.back().value != stretch.value) steps.push_back({from, stretch.value});
    from = stretch.until;
  }
  steps.push_back({to, std::nullopt});
  return steps;
}

std::optional<Time> Tariff::start() const {
  return steps_.empty() ? std::nullopt : std::optional(steps_.front().from);
}

std::optional<Time> Tariff::end() const {
  return steps_.empty() ? std::nullopt : std::optional(steps_.back().from);
}

Worth Tariffs::worth_of(Watts power, Time from, Time to) const {
  return {price ? price->charge(power, from, to) : Charge{},
          carbon ? carbon->charge(power, from, to) : Charge{}};
}

}  // namespace wattle
