#pragma once

#include <string_view>

namespace wattle {

std::string_view version();

}  // namespace wattle
