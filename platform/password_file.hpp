#pragma once

#include <filesystem>
#include <string>

#include "core/error.hpp"

namespace wattle::platform {

/// Only root may read it. systemd hands the coordinator a copy of each file NAME as the credential
/// wattle_NAME.
inline constexpr const char* credentials_folder = "/etc/wattle/credentials";

/// The file's one line. Spaces may be part of a password, so only line ends are taken off.
Result<std::string> read_password(const std::filesystem::path& path, std::size_t longest = 256);

}  // namespace wattle::platform
