#pragma once

// An image that cannot be pulled, or is made for another architecture, still runs on some hosts. The others
// are barred from it for a while, so that its tasks find those without trying, or waking, each in turn.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

bool holds_image(const HostFacts& facts, ImageKey image);

/// For a job that is submitted: its images may have been pushed or rebuilt since they were barred.
void lift_bars(Cluster& cluster, const JobSpec& job);
/// No registry has an image named "localhost/…", so a job that needs one goes straight to a host that holds
/// it.
void bar_local_images(Cluster& cluster, const JobSpec& job, Time now);
/// For a task that its image kept from starting. True if another host may yet run it.
bool bar_after_failure(Cluster& cluster, const Task& task, Obstacle obstacle, Time now);
void lift_old_bars(Cluster& cluster, Time now);

}  // namespace wattle::coordinator
