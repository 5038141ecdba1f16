#pragma once

// Simple models of one machine's power, by least squares. Each recording weighs the same.

#include <cmath>
#include <span>

#include "core/energy.hpp"
#include "train/gnn/frames.hpp"

namespace wattle::train {

/// A parabola in `cpu_busy`, which does not fall towards full load.
PowerCurve fit_curve(std::span<const Recording* const> recordings);

/// Linear in the square root of one metric. With two factors, it cannot fit the quirks of a few workloads.
class RootPower {
 public:
  /// It goes by `cpu_busy` if a frame lacks the wanted one.
  RootPower(std::span<const Recording* const> recordings, Metric wanted);
  [[nodiscard]] Watts at(const Frame& frame) const;

 private:
  Metric metric_;
  std::vector<double> factors_;
};

/// Linear in all the metrics that every frame has, each held within the range that it had.
class LinearPower {
 public:
  explicit LinearPower(std::span<const Recording* const> recordings);
  [[nodiscard]] Watts at(const Frame& frame) const;

 private:
  struct Term {
    std::size_t metric = 0;
    float lowest = INFINITY;
    float highest = 0;
  };

  [[nodiscard]] std::vector<double> terms_of(const Frame& frame) const;

  std::vector<Term> terms_;
  std::vector<double> factors_;
};

}  // namespace wattle::train
