#include "platform/unix_socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>

namespace wattle::platform {

Result<sockaddr_un> unix_address(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path) {
    return fail(fmt::format("the socket path {} is too long", path.string()), "",
                fmt::format("keep it under {} bytes", sizeof address.sun_path));
  }
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

Result<Fd> connect_unix(const std::filesystem::path& path, Duration patience) {
  const auto address = unix_address(path);
  if (!address) return fail(address.error());
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval limit{.tv_sec = patience / 1s, .tv_usec = (patience % 1s).count()};
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0)
    return fail(errno_text(errno));
  return fd;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size < 0 && errno != EINTR) return false;
    if (size > 0) bytes.remove_prefix(size);
  }
  return true;
}

}  // namespace wattle::platform
