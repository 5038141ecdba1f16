#include "agent/daemon/engine/exec_output.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace wattle::agent {

bool read_output(StartedExec& exec, std::string& output, Duration patience, bool has_input) {
  constexpr std::size_t most_at_once = 128 << 10;
  if (!exec.stream.early.empty()) {
    output += std::exchange(exec.stream.early, {});
    return true;
  }
  pollfd wait{.fd = exec.stream.socket.get(),
              .events = static_cast<short>(POLLIN | (has_input ? POLLOUT : 0))};
  ::poll(&wait, 1, static_cast<int>(patience / 1ms));
  const std::size_t before = output.size();
  output.resize(before + most_at_once);
  const ssize_t size = ::recv(wait.fd, output.data() + before, most_at_once, MSG_DONTWAIT);
  const bool goes_on = size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
  output.resize(before + std::max<ssize_t>(size, 0));
  return goes_on;
}

}  // namespace wattle::agent
