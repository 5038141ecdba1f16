#include "cli/study/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace wattle::study {

// Past the table, Fisher's expansion around the normal quantile is within 1e-4.
double student_t_975(std::size_t degrees_of_freedom) {
  constexpr std::array table{12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622};
  if (degrees_of_freedom <= table.size()) return table.at(degrees_of_freedom - 1);
  constexpr double z = 1.959964;
  constexpr double z2 = z * z;
  constexpr double first = z * (z2 + 1) / 4;
  constexpr double second = z * ((5 * z2 + 16) * z2 + 3) / 96;
  constexpr double third = z * (((3 * z2 + 19) * z2 + 17) * z2 - 15) / 384;
  constexpr double fourth = z * ((((79 * z2 + 776) * z2 + 1482) * z2 - 1920) * z2 - 945) / 92160;
  const auto n = static_cast<double>(degrees_of_freedom);
  return z + (first + (second + (third + fourth / n) / n) / n) / n;
}

Estimate estimate_mean(std::span<const double> samples) {
  if (std::all_of(samples.begin(), samples.end(), [&](double each) { return each == samples.front(); }))
    return {.mean = samples.front()};
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return {mean, student_t_975(samples.size() - 1) * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace wattle::study
