#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::coordinator {

/// Local time less UTC, at a given time.
using TimeZone = std::function<Duration(Time)>;

/// Hours of the week, in local time. By default, all of them.
class Hours {
 public:
  /// "always", "never", or a list such as "Mon-Fri 19:00-07:00, Sat-Sun". Hours past midnight belong to the
  /// day on which they begin.
  static Result<Hours> parse(std::string_view text);

  struct Stretch {
    bool within = true;
    Time until = never;
  };
  /// Whether `time` is within the hours, and when that changes.
  [[nodiscard]] Stretch at(Time time, const TimeZone& zone) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_ = "always";
  bool on_monday_midnight_ = true;  ///< Just before the week's first minute.
  std::vector<int> changes_;        ///< In minutes from the start of Monday.
};

}  // namespace wattle::coordinator
