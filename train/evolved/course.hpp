#pragma once

#include "train/course.hpp"

namespace wattle::train {

/// Each round is a generation. Without a log, the requests are exponential, on hosts whose `shape` is
/// "balanced" or "unbalanced".
std::unique_ptr<Course> evolved_course(const CoursePlan& plan, std::string_view shape,
                                       const std::optional<LogStudy>& log);

}  // namespace wattle::train
