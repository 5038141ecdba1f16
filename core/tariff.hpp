#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/worth.hpp"

namespace wattle {

/// What a kWh costs over time, in money or in grams of CO2e.
class Tariff {
 public:
  /// It lasts until the next one.
  struct Step {
    Time from;
    std::optional<double> value;  ///< Nothing in a gap.

    bool operator==(const Step&) const = default;
  };
  struct DailyStep {
    Duration from{};  ///< After midnight.
    double value = 0;
  };

  /// `steps` are in order, and the last one lasts until `end`.
  Tariff(std::vector<Step> steps, Time end);
  /// The same on every day, without end. `steps` are in order, and the last one lasts until the first.
  /// `zone` gives local time less UTC; an empty one is UTC.
  static Tariff daily(std::vector<DailyStep> steps, std::function<Duration(Time)> zone);

  /// The same, on a clock whose zero is at `origin`.
  [[nodiscard]] Tariff counted_from(Time origin) const;

  /// Nothing unless it is known for all of that time.
  [[nodiscard]] std::optional<double> mean(Time from, Time to) const;
  /// Of a steady draw.
  [[nodiscard]] Charge charge(Watts power, Time from, Time to) const;
  /// How much of that time it has no value for.
  [[nodiscard]] Duration uncovered(Time from, Time to) const;
  /// The first begins at `from`, and the last is a gap that begins at `to`.
  [[nodiscard]] std::vector<Step> steps_between(Time from, Time to) const;

  /// Of the first step, and after the last. A daily one has neither.
  [[nodiscard]] std::optional<Time> start() const;
  [[nodiscard]] std::optional<Time> end() const;

 private:
  struct Sum {
    double integral = 0;  ///< Over seconds.
    Duration covered{};
  };
  struct Stretch {
    std::optional<double> value;
    Time until;
  };

  Tariff() = default;
  [[nodiscard]] Stretch stretch_at(Time time) const;
  [[nodiscard]] Stretch daily_stretch_at(Time time) const;
  [[nodiscard]] Sum sum_to(Time time) const;
  [[nodiscard]] Sum sum(Time from, Time to) const;

  std::vector<Step> steps_;  ///< The last is a gap without end.
  std::vector<Sum> sums_;    ///< Up to the start of each step.
  std::vector<DailyStep> daily_;
  std::function<Duration(Time)> zone_;
};

/// The grid's series. Either may be null.
struct Tariffs {
  std::shared_ptr<const Tariff> price;
  std::shared_ptr<const Tariff> carbon;

  /// Of a steady draw. A series that is null adds nothing.
  [[nodiscard]] Worth worth_of(Watts power, Time from, Time to) const;
};

}  // namespace wattle
