#pragma once

// From "exec:python3 policy.py --depth 2" to something that can be started.

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace wattle::sim::exec {

inline constexpr std::string_view prefix = "exec:";

/// The words after the prefix. Spaces part them, unless in single or double quotes; nothing is expanded.
/// The first is a program that exists and may be run.
Result<std::vector<std::string>> command_of(std::string_view policy);

/// Why a program that `command_of` found did not start.
Error cannot_start(std::string_view program, int code);

}  // namespace wattle::sim::exec
