#pragma once

#include <sys/un.h>

#include <filesystem>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/fd.hpp"

namespace wattle::platform {

Result<sockaddr_un> unix_address(const std::filesystem::path& path);
/// Each read and write on it gives up after `patience`.
Result<Fd> connect_unix(const std::filesystem::path& path, Duration patience);
/// To any blocking socket, without raising SIGPIPE. On failure `errno` says why.
[[nodiscard]] bool send_all(int socket, std::string_view bytes);

}  // namespace wattle::platform
