#pragma once

// The kernel's accounts of time spent working, and waiting.

#include <optional>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace wattle::agent {

/// A line of /proc/stat, in seconds since the machine started.
struct CpuTimes {
  bool of_all_cpus = false;  ///< Or else of one.
  double busy = 0;
  double in_kernel = 0;  ///< A part of `busy`.
  double iowait = 0;
};

/// Of the text's first line. Nothing if that is about something else.
std::optional<CpuTimes> cpu_times_in(const std::string& text);

/// Of a pressure file, whose first line is "some avg10=0.00 avg60=0.00 avg300=0.00 total=123".
std::optional<Duration> stalled_time_in(std::string_view pressure);

}  // namespace wattle::agent
