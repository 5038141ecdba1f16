#pragma once

// How a job file spells the values of enums, in their order. Only its reader and its writer include this.

#include <array>
#include <string_view>

namespace wattle::platform {

inline constexpr std::array<std::string_view, 2> kind_names{"batch", "service"};
inline constexpr std::array<std::string_view, 2> on_full_names{"wait", "reject"};
inline constexpr std::array<std::string_view, 3> migrate_names{"never", "restart", "checkpoint"};

}  // namespace wattle::platform
