#pragma once

// Policies that are outside programs: `--placement exec:PROGRAM` and `--scaling exec:PROGRAM`.
// docs/own-policy.md has the protocol.

#include <string>
#include <string_view>
#include <vector>

#include "sim/simulation.hpp"

namespace wattle::sim {

/// Whether a policy's name starts with "exec:".
bool is_program(std::string_view policy);

/// Whether such a name can be read and its program is there, so that no run starts in vain. It runs nothing.
Result<> check_program(std::string_view policy);

struct OutsideRun {
  RunResult result;
  std::uint64_t refused = 0;          ///< Answers that did not pass the checks.
  std::vector<std::string> warnings;  ///< Whole sentences about those, for the user.
};

inline constexpr Duration default_answer_time = 30s;

/// `simulate`, where `settings.placement` and `settings.scaling` may each name a program, and where `odts`
/// learns from `wattle-train`. A program that fails, or takes more than `answer_time` of real time for one
/// answer, ends the run with an error. Each run has its own processes, and they are gone when it returns.
Result<OutsideRun> simulate_with_programs(const Workload& workload, const Fleet& fleet, RunSetup setup,
                                          Duration answer_time = default_answer_time);

}  // namespace wattle::sim
