#pragma once

#include "train/course.hpp"

namespace wattle::train {

/// Each round is one simulated cluster, in which both networks learn as they would online. Without a log, its
/// work is generated.
std::unique_ptr<Course> odts_course(const CoursePlan& plan, std::optional<LogStudy> log);

}  // namespace wattle::train
