#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <utility>

namespace wattle {

/// SplitMix64, with distributions of its own: those of the standard library differ between implementations,
/// and a seed must mean the same everywhere.
class Random {
 public:
  /// Each list of numbers, such as {seed, purpose, episode}, gives an unrelated sequence.
  Random(std::initializer_list<std::uint64_t> seeds) {
    for (const std::uint64_t seed : seeds) state_ = next() ^ seed;
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// From `low` up to, but not including, `high`.
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(next() >> 11) * 0x1p-53;
  }
  std::size_t below(std::size_t count) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(count));
  }
  bool chance(double probability) { return uniform() < probability; }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  double exponential(double mean) { return -mean * std::log(1 - uniform()); }
  /// With a median of 1.
  double log_normal(double sigma) {
    const double radius = std::sqrt(exponential(2));
    return std::exp(sigma * radius * std::cos(2 * std::numbers::pi * uniform()));
  }

  /// One of the values, each given with its weight.
  double pick(std::initializer_list<std::pair<double, double>> choices) {
    double total = 0;
    for (const auto& choice : choices) total += choice.second;
    double point = uniform(0, total);
    for (const auto& [value, weight] : choices) {
      point -= weight;
      if (point < 0) return value;
    }
    return choices.begin()->first;
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace wattle
