#pragma once

// An engine looks each of a task's groups up by name first, in the container's own /etc/group. An image with
// the line "100:x:0:" would so turn its submitter's group 100 into root's.

#include <string_view>

#include "core/error.hpp"
#include "core/job.hpp"

namespace wattle::agent {

inline constexpr const char* group_file = "/etc/group";

/// `archive` is that file as the engine sends it.
Result<> check_group_names(std::string_view archive, const Submitter& submitter);
/// A mount there could be changed after the check.
bool covers_group_file(const Mount& mount);

}  // namespace wattle::agent
