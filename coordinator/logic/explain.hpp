#pragma once

// Why things are as they are, in a line each.

#include <string>
#include <string_view>

#include "coordinator/logic/coordinator.hpp"

namespace wattle::coordinator {

/// A task on a silent host is `unknown` until that host reports.
TaskState shown_state(const Cluster& cluster, const Task& task);
TaskState shown_state(const Cluster& cluster, const Job& job);
/// "invited", "on", "silent", "closing", "stopping", "stuck", "off" or "waking"
std::string_view shown_state(const Host& host);

std::string explain(const Coordinator& logic, const Job& job, const Task& task, Time now);
/// Speaks of the task that gives the job its state.
std::string explain(const Coordinator& logic, const Job& job, Time now);
std::string explain(const Coordinator& logic, const Host& host, Time now);
/// Empty unless the host is to be emptied, and has a task that neither ends nor can move.
std::string why_never_empty(const Cluster& cluster, const Host& host, Time now);

/// What `wattle wait` exits with: the code of the first task that did not succeed, 125 if that never
/// started (as with `docker run`), and 1 if it has no code of its own.
int exit_code_of(const Job& job);

}  // namespace wattle::coordinator
