#pragma once

// The job file of docs/reference.md. An error's `what` holds one line for each fault.

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/job.hpp"
#include "platform/config/docker_spellings.hpp"

namespace wattle::platform {

/// Docker refuses a smaller limit.
inline constexpr Bytes least_task_memory = 6_MiB;

/// A job without a `name` takes its first task's; a lone task without one is called "main".
Result<JobSpec> parse_job(std::string_view text, std::string_view file_name);
Result<JobSpec> read_job_file(const std::filesystem::path& path);

/// A job file that `parse_job` reads back to the same job.
std::string to_toml(const JobSpec& job);

/// The value of `migrate`.
Result<Migrate> parse_migrate(std::string_view text);

}  // namespace wattle::platform
