#pragma once

#include "train/course.hpp"
#include "train/gnn/frames.hpp"

namespace wattle::train {

/// Trains one network on all frames, and beside it five that each leave out a fifth of the workloads, which
/// they are then tested on.
Result<std::unique_ptr<Course>> gnn_course(const CoursePlan& plan, Recordings recordings);

}  // namespace wattle::train
