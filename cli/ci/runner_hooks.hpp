#pragma once

// What a runner's host does before it goes off, and after it comes back.

#include <filesystem>

#include "cli/ci/service.hpp"

namespace wattle::cli {

/// Such as "GitLab's runner 12".
Result<std::vector<std::string>> busy_runners(const CiServices& services);

/// Each pause is noted in the file before it is made, so a crash leaves none behind. One that somebody else
/// made is not noted, and so never undone.
Result<> pause_runners(const CiServices& services, const std::filesystem::path& paused_file);
Result<> resume_runners(const CiServices& services, const std::filesystem::path& paused_file);

}  // namespace wattle::cli
