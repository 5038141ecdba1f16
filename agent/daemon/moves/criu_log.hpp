#pragma once

#include <filesystem>

#include "core/error.hpp"

namespace wattle::agent {

/// The engine only says that CRIU failed. This puts CRIU's own words in, and a cure, if its log can be read.
Error explained_by_criu(Error error, const std::filesystem::path& log);

}  // namespace wattle::agent
