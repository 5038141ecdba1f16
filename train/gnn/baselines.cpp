#include "train/gnn/baselines.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <functional>
#include <numeric>

namespace wattle::train {
namespace {

/// The first term is the constant 1. `ridge` counts in each other term's variance.
std::vector<double> least_squares(std::span<const Recording* const> recordings, double ridge,
                                  const std::function<std::vector<double>(const Frame&)>& terms_of) {
  const auto size = std::ssize(terms_of(recordings[0]->frames[0].frame));
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(size, size);
  Eigen::VectorXd with_watts = Eigen::VectorXd::Zero(size);
  for (const Recording* recording : recordings) {
    const double weight = 1 / static_cast<double>(recording->frames.size());
    for (const auto& [frame, power] : recording->frames) {
      const std::vector<double> terms = terms_of(frame);
      for (Eigen::Index i = 0; i < size; ++i) {
        with_watts(i) += weight * terms[i] * power.mean.value;
        for (Eigen::Index j = 0; j < size; ++j) products(i, j) += weight * terms[i] * terms[j];
      }
    }
  }
  // The last two parts settle a term that never changes.
  for (Eigen::Index i = 1; i < size; ++i)
    products(i, i) += ridge * (products(i, i) - products(0, i) * products(0, i) / products(0, 0)) +
                      1e-7 * products(i, i) + 1e-9;
  const Eigen::VectorXd factors = products.llt().solve(with_watts);
  return {factors.data(), factors.data() + size};
}

}  // namespace

PowerCurve fit_curve(std::span<const Recording* const> recordings) {
  const auto busy = [](const Frame& frame) -> double { return std::min(*frame[Metric::cpu_busy], 1.0F); };
  const std::vector<double> any = least_squares(recordings, 0, [&](const Frame& frame) {
    return std::vector<double>{1, busy(frame), busy(frame) * busy(frame)};
  });
  if (any[1] + 2 * any[2] >= 0) return {Watts{any[0]}, Watts{any[1]}, Watts{any[2]}};
  // It would fall before full load, so take the best of those that are level there.
  const std::vector<double> level = least_squares(recordings, 0, [&](const Frame& frame) {
    return std::vector<double>{1, busy(frame) * (1 - busy(frame) / 2)};
  });
  return {Watts{level[0]}, Watts{level[1]}, Watts{-level[1] / 2}};
}

RootPower::RootPower(std::span<const Recording* const> recordings, Metric wanted) : metric_(wanted) {
  for (const Recording* recording : recordings)
    for (const MeteredFrame& metered : recording->frames)
      if (!metered.frame[wanted]) metric_ = Metric::cpu_busy;
  factors_ = least_squares(recordings, 0, [this](const Frame& frame) {
    return std::vector<double>{1, std::sqrt(*frame[metric_])};
  });
}

Watts RootPower::at(const Frame& frame) const {
  return {factors_[0] + factors_[1] * std::sqrt(frame[metric_].value_or(0))};
}

LinearPower::LinearPower(std::span<const Recording* const> recordings) {
  // Without it and the ranges, the error on an unknown workload can pass 100%.
  constexpr double ridge = 0.3;
  for (std::size_t metric = 0; metric < metric_names.size(); ++metric) terms_.push_back({metric});
  for (const Recording* recording : recordings) {
    for (const MeteredFrame& metered : recording->frames) {
      std::erase_if(terms_, [&](const Term& term) { return !metered.frame.metrics[term.metric]; });
      for (auto& [metric, lowest, highest] : terms_) {
        lowest = std::min(lowest, *metered.frame.metrics[metric]);
        highest = std::max(highest, *metered.frame.metrics[metric]);
      }
    }
  }
  factors_ = least_squares(recordings, ridge, [this](const Frame& frame) { return terms_of(frame); });
}

std::vector<double> LinearPower::terms_of(const Frame& frame) const {
  std::vector<double> terms{1};
  for (const auto& [metric, lowest, highest] : terms_)
    terms.push_back(std::clamp(frame.metrics[metric].value_or(0), lowest, highest));
  return terms;
}

Watts LinearPower::at(const Frame& frame) const {
  return {std::inner_product(factors_.begin(), factors_.end(), terms_of(frame).begin(), 0.0)};
}

}  // namespace wattle::train
