#pragma once

#include <optional>
#include <vector>

#include "core/units.hpp"

namespace wattle {

/// What a kWh costs over time, in money or in CO2e.
class Tariff {
 public:
  struct Step {
    Time from;
    double value = 0;
  };

  /// `steps` are in order, and the last one lasts until `end`.
  Tariff(std::vector<Step> steps, Time end);

  /// Nothing unless it is known for all of that time.
  [[nodiscard]] std::optional<double> mean(Time from, Time to) const;

 private:
  [[nodiscard]] double integral_to(Time time) const;

  std::vector<Step> steps_;
  std::vector<double> integrals_;  ///< Up to the start of each step.
  Time end_;
};

}  // namespace wattle
