#include "cli/tunnel.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <thread>

#include "cli/output.hpp"
#include "platform/clock.hpp"
#include "platform/releaser.hpp"
#include "platform/unix_socket.hpp"

namespace wattle::cli {
namespace {

Result<platform::Fd> connect_once(const platform::Address& address) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code =
          ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
      code != 0)
    return fail(::gai_strerror(code));
  const std::unique_ptr<addrinfo, platform::Releaser<::freeaddrinfo>> owned(found);
  int error = 0;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    platform::Fd socket(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto set = [&](int option, int value) {
      ::setsockopt(socket.get(), IPPROTO_TCP, option, &value, sizeof value);
    };
    set(TCP_SYNCNT, 2);
    set(TCP_NODELAY, 1);
    if (::connect(socket.get(), each->ai_addr, each->ai_addrlen) == 0) return socket;
    error = errno;
  }
  return fail(errno_text(error));
}

void copy(int from, const auto& write) {
  std::array<char, 65'536> block{};
  for (;;) {
    const ssize_t size = ::read(from, block.data(), block.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0 || !write(std::string_view(block.data(), size))) return;
  }
}

}  // namespace

Result<platform::Fd> connect_patiently(const platform::Address& address, Time give_up) {
  for (;; std::this_thread::sleep_for(500ms)) {
    auto socket = connect_once(address);
    if (socket) return socket;
    if (platform::now() >= give_up)
      return fail("cannot connect to " + to_text(address), socket.error().what,
                  "check the port, and [host] address in that host's agent.toml");
  }
}

void tunnel(const platform::Fd& socket) {
  // Nothing can wake a thread that waits for input, so it is left to end with the program.
  std::thread([own = platform::Fd(::dup(socket.get()))] {
    copy(STDIN_FILENO, [&](std::string_view bytes) { return platform::send_all(own.get(), bytes); });
    ::shutdown(own.get(), SHUT_WR);
  }).detach();
  copy(socket.get(), [](std::string_view bytes) {
    print_now(bytes);
    return output_error() == 0;
  });
}

}  // namespace wattle::cli
