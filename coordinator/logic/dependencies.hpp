#pragma once

// What keeps a job's tasks from the queue: the jobs that it comes after, and its own `max_parallel`. Nothing
// of this is stored. A job that fails takes those that needed it along in the same transaction, so after a
// restart, any that has ended counts as having succeeded.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// Whether a new job may wait for `earlier`, which has been submitted. `must_succeed` is `after`.
Result<> check_can_await(const Job& earlier, bool must_succeed);

/// For a job that is new or has just been loaded: queues those of its queued tasks that may start.
void queue_job(Cluster& cluster, Job& job);
/// For a task that has ended, or was found running: it makes way for another.
void make_way(Cluster& cluster, Task& task);
/// Lets the jobs that waited for those that have just ended go on, or fails them.
void settle_dependents(Cluster& cluster, Time now);

}  // namespace wattle::coordinator
