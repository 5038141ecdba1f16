#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace wattle::study {

/// A mean over seeds.
struct Estimate {
  double mean = 0;
  /// Half the width of its 95% confidence interval. Samples that are all the same are no evidence of
  /// precision, and give none.
  std::optional<double> margin;
};

/// By Student's t. There is at least one sample.
Estimate estimate_mean(std::span<const double> samples);

/// The value that Student's t exceeds with a chance of 2.5%.
double student_t_975(std::size_t degrees_of_freedom);

}  // namespace wattle::study
