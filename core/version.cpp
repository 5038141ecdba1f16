#include "core/version.hpp"

namespace wattle {

std::string_view version() { return WATTLE_VERSION; }

}  // namespace wattle
