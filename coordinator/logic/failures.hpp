#pragma once

// A host on which tasks fail at once is always the one with room, so it can swallow a whole queue.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// Whether the task never started, and probably would on another host. Trying it again needs no `retries`.
bool is_hosts_fault(const Cluster& cluster, const Task& task, const Outcome& outcome);

/// Counts the end of the task's attempt for or against its host, and closes a host that keeps failing what
/// works on others. Call it once the outcome is in the task's record.
void judge_host_by(Cluster& cluster, const Task& task, Time now);

/// Opens a closed host when its time is up, for one more chance. Returns when to look again.
Time review_closure(Cluster& cluster, Host& host, Time now);

}  // namespace wattle::coordinator
