#pragma once

#include <string>

#include "platform/transport/token.hpp"

namespace wattle::cli {

/// From the file or, if that is empty or "-", from standard input. A terminal is asked, and does not show it.
Result<platform::JoinToken> read_token(const std::string& file);

}  // namespace wattle::cli
