#pragma once

#include <cstdint>

namespace wattle::platform {

/// From the kernel's generator.
std::uint64_t random_number();

}  // namespace wattle::platform
