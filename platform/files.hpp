#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::platform {

/// The file's bytes. It is refused as soon as it passes `most`.
Result<std::string> read_file(const std::filesystem::path& path, Bytes most = 1_MiB);

/// Text as UTF-8 without a byte order mark, whether it was saved so or as UTF-16.
Result<std::string> decode_text(std::string bytes);

/// `read_file`, then `decode_text`.
Result<std::string> read_text_file(const std::filesystem::path& path, Bytes most = 1_MiB);

/// Replaces the file with one of mode 0600. After a crash it holds all the old content or all the new.
Result<> write_private_file(const std::filesystem::path& path, std::string_view content);

/// Writes everything to a blocking descriptor. On failure `errno` says why.
[[nodiscard]] bool write_all(int fd, std::string_view bytes);

/// Makes the folder (mode 0700) if need be, and keeps other processes out while the descriptor is open.
Result<Fd> lock_state_folder(const std::filesystem::path& folder);

/// Changes each time the kernel starts.
Result<std::string> kernel_boot_id(const std::filesystem::path& procfs = "/proc");

}  // namespace wattle::platform
