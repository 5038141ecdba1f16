#pragma once

// What a move would cost a task, going by the moves that this cluster has made.

#include <optional>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// By its owner's estimate; absent without one, or once that is used up.
std::optional<CoreSeconds> work_left(const Task& task);

/// How long it would stand still. For a task on a host.
Duration expected_pause(const Cluster& cluster, const Task& task);
void note_pause(Cluster& cluster, const Task& task, Duration pause);

enum class MoveVerdict { pays, ends_sooner, misses_deadline };

/// Weighs the pause, and the work that a restart throws away. For a running task.
MoveVerdict judge_move(const Cluster& cluster, const Task& task, Time now);

}  // namespace wattle::coordinator
