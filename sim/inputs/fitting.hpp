#pragma once

// Makes work and hosts fit each other.

#include <string>
#include <vector>

#include "sim/inputs/log.hpp"

namespace wattle::sim {

/// Whether some host could run each task, and each job is within the limits of core/job.hpp.
bool fits(const Workload& workload, const Fleet& fleet);

/// Makes that so. A task keeps its id, and its further pieces get new ones.
Result<> fit(Workload& workload, const Fleet& fleet, std::vector<std::string>& assumptions);

/// What a task gets if its log names no memory: so little that memory is never what fills a host.
Bytes assumed_memory_per_core(const Fleet& fleet);

/// The hosts for a log that names none: `hosts` of them, or as many as it needs.
Result<Fleet> fleet_for(const Log& log, std::optional<std::uint32_t> hosts,
                        std::vector<std::string>& assumptions);

}  // namespace wattle::sim
