#pragma once

#include "train/course.hpp"

namespace wattle::train {

/// In each round, each worker plays one episode. `heads` is "both", "variance", "fragments" or "none".
std::unique_ptr<Course> unreal_course(const CoursePlan& plan, std::string_view heads,
                                      const std::optional<LogStudy>& log);

}  // namespace wattle::train
