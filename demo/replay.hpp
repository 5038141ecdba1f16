#pragma once

// Shrinks the start of a job log until the demo's three small hosts can run it in about half a minute.

#include <string>
#include <vector>

#include "core/job.hpp"
#include "sim/inputs/input.hpp"

namespace wattle::demo {

inline constexpr std::size_t most_jobs = 36;
inline constexpr Duration longest_arrivals = 15s;
inline constexpr CoreSeconds most_work{12};
inline constexpr Cores least_request = 0.1_cores;
inline constexpr Cores most_request = 0.25_cores;

struct Arrival {
  Duration after{};  ///< Since the first.
  JobSpec job;
};

struct Replay {
  sim::Input log;
  std::vector<Arrival> arrivals;  ///< In order.
  std::vector<std::string> assumptions;
};

/// `log` is any input of `wattle simulate`.
Result<Replay> plan_replay(const std::string& log);

}  // namespace wattle::demo
