#pragma once

// A workload together with its hosts, in the JSON of docs/inputs.md.

#include <string>

#include "sim/fleet.hpp"
#include "sim/inputs/reading.hpp"
#include "sim/workload.hpp"

namespace wattle::sim {

inline constexpr std::uint32_t most_hosts = 100'000;
/// They take about 150 bytes each.
inline constexpr std::uint32_t most_tasks = 30'000'000;

inline constexpr BitsPerSecond megabit{1'000'000};

struct Scenario {
  Workload workload;
  Fleet fleet;
};

Result<Scenario> read_scenario(Stream& text);

// A scenario's text is its opening, its jobs with commas between them, and its closing.
std::string scenario_opening(std::string_view kind, std::uint64_t seed, bool blind, const Scenario& scenario);
void append_scenario_job(std::string& text, const WorkloadJob& job);
inline constexpr std::string_view scenario_closing = "\n]}\n";

}  // namespace wattle::sim
