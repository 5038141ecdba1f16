#pragma once

#include <filesystem>
#include <string_view>

#include "core/error.hpp"
#include "core/job.hpp"

namespace wattle::platform {

/// Lines of NAME=VALUE, as `docker run --env-file` reads them: a value is all that follows the first '=',
/// quotes included, and a bare name takes its value from this environment. No error quotes the file.
Result<Labels> parse_env_file(std::string_view text, std::string_view name);
Result<Labels> read_env_file(const std::filesystem::path& path);

}  // namespace wattle::platform
