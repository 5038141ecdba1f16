#pragma once

// What `wattle history` prints opens with these two, as "format" and "version".

#include <cstdint>
#include <string_view>

namespace wattle {

inline constexpr std::string_view history_format = "wattle-history";
/// Goes up only for a change that an older program would misread.
inline constexpr std::uint32_t history_version = 1;

}  // namespace wattle
