#pragma once

#include <string>
#include <vector>

#include "core/units.hpp"

namespace wattle::cli {

struct StressRun {
  std::string name;  ///< Such as "cpu-3": its kind and its level.
  std::vector<std::string> argv;
};

/// What the runs may take of the machine.
struct StressRoom {
  Cores cores;
  Bytes memory;
  std::string folder;
};

/// Runs of stress-ng on the CPUs, the memory's bandwidth, virtual memory and mixed I/O in turn, at rising
/// levels.
std::vector<StressRun> stress_plan(std::uint32_t runs, Duration each, const StressRoom& room);

}  // namespace wattle::cli
