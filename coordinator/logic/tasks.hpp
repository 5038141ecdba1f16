#pragma once

// The steps of a task's life, from the queue to its end.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// Puts a task that holds a claim on that host's orders.
void assign_task(Cluster& cluster, Task& task, Time now);

/// Takes an attempt that a host already runs as this task's own, as after a store was restored.
void adopt_attempt(Cluster& cluster, Task& task, HostId host, AttemptId attempt, Time now);

/// Ends the task's attempt. One that was moving goes on as its next. Any other is queued again if its job
/// allows that, and is over if not.
void end_attempt(Cluster& cluster, Task& task, Outcome outcome, Time ended, Time now);

/// Ends a queued task at once, and has the host of any other stop it.
void stop_task(Cluster& cluster, Task& task, Time now);

void reject_task(Cluster& cluster, Task& task, std::string why, Time now);
/// For a queued task that can never start.
void fail_unstarted(Cluster& cluster, Task& task, std::string why, Time now);

/// Whether its owner lets it run once more.
bool may_run_again(const Job& job, const Task& task);

}  // namespace wattle::coordinator
