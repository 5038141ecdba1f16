#pragma once

// Small private files of a few lines, of which the first is "KIND VERSION".

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace wattle::platform {

struct FileKind {
  std::string_view name;
  int version = 1;
  std::size_t lines = 1;  ///< After the first.
};

Result<> write_versioned_file(const std::filesystem::path& path, const FileKind& kind,
                              const std::vector<std::string>& lines);
/// The lines after the first. A newer file is refused.
Result<std::vector<std::string>> read_versioned_file(const std::filesystem::path& path, const FileKind& kind);

tl::unexpected<Error> damaged_file(const std::filesystem::path& path);

/// False only if it is known to be absent, so that a file that cannot be seen is never made afresh.
bool may_exist(const std::filesystem::path& path);

}  // namespace wattle::platform
