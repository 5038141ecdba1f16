#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace wattle::report {

enum class Ink { green, grey, amber, plum, sky, blue, red, pale };
enum class Stroke { bold, solid, dashed, dotted, chained };

/// Means over equal steps from time zero. The last step ends at `span`, and may be shorter.
struct Series {
  std::string name;
  Ink ink = Ink::green;
  Stroke stroke = Stroke::solid;
  Duration step{};
  Duration span{};
  std::vector<double> values;
  std::optional<double> rest;  ///< Its level from `span` to the end of the chart, if it goes on.

  /// Between two times, as far as they lie within its span.
  [[nodiscard]] double mean(Duration from, Duration until) const;
  /// The same area, in other steps.
  [[nodiscard]] Series in_steps_of(Duration window) const;
};

/// If these would be drawn as a thicket, the shortest round step at which each can be followed.
std::optional<Duration> legible_step(std::span<const Series> all);

}  // namespace wattle::report
