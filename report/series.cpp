#include "report/series.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace wattle::report {
namespace {

/// How far a line may travel up and down, in heights of its own peak.
constexpr double most_travel = 25;

bool is_legible(const Series& series) {
  double travel = 0;
  double peak = 0;
  for (std::size_t index = 0; index < series.values.size(); ++index) {
    peak = std::max(peak, std::abs(series.values[index]));
    if (index > 0) travel += std::abs(series.values[index] - series.values[index - 1]);
  }
  return travel <= most_travel * peak;
}

}  // namespace

double Series::mean(Duration from, Duration until) const {
  if (values.empty()) return 0;
  until = std::min({until, span, step * std::ssize(values)});
  if (until <= from) return values.back();
  double area = 0;
  for (auto index = from / step; step * index < until; ++index)
    area += values[index] * to_seconds(std::min(until, step * (index + 1)) - std::max(from, step * index));
  return area / to_seconds(until - from);
}

Series Series::in_steps_of(Duration window) const {
  Series coarse = *this;
  coarse.step = window;
  coarse.values.clear();
  for (Duration from{}; from < span; from += window) coarse.values.push_back(mean(from, from + window));
  return coarse;
}

std::optional<Duration> legible_step(std::span<const Series> all) {
  if (std::ranges::all_of(all, is_legible)) return std::nullopt;
  constexpr auto windows = std::to_array<Duration>(
      {10s, 30s, 1min, 5min, 10min, 30min, 1h, 3h, 6h, 12h, 24h, 48h, 7 * 24h, 14 * 24h, 28 * 24h});
  const Duration coarsest = std::ranges::max_element(all, {}, &Series::step)->step;
  for (const Duration window : windows) {
    const auto calms = [&](const Series& series) { return is_legible(series.in_steps_of(window)); };
    if (window > coarsest && std::ranges::all_of(all, calms)) return window;
  }
  return std::nullopt;
}

}  // namespace wattle::report
