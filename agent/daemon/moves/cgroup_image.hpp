#pragma once

#include <string>
#include <string_view>

#include "core/error.hpp"

namespace wattle::agent {

/// CRIU's cgroup.img with the group of the container `id` replaced by `group`.
///
/// On cgroup v2, runc leaves it to CRIU to place the processes, and CRIU makes their old group again. They
/// would run there without any limit, while the engine's new group stood empty.
Result<std::string> regrouped(std::string_view image, std::string_view id, std::string_view group);

}  // namespace wattle::agent
