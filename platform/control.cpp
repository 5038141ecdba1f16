#include "platform/control.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>
#include <utility>

#include "core/ids.hpp"
#include "core/text.hpp"
#include "platform/unix_socket.hpp"

namespace wattle::platform {
namespace {

// Any local user may connect, so none may use up the descriptors or the memory.
constexpr std::ptrdiff_t most_connections_per_user = 128;
constexpr Bytes most_unread_per_user = 32_MiB;
constexpr std::size_t most_connections = 768;
constexpr Duration stall_time = 30s;
constexpr Duration longest_work = 30min;

const sockaddr* generic(const sockaddr_un& address) { return reinterpret_cast<const sockaddr*>(&address); }

std::optional<Caller> caller_on(int fd) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  Caller caller{.uid = credentials.uid};
  size = 0;
  getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  caller.groups.resize(size / sizeof(gid_t));
  if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, caller.groups.data(), &size) != 0) caller.groups.clear();
  caller.groups.push_back(credentials.gid);
  return caller;
}

}  // namespace

Result<ControlServer> ControlServer::listen(const std::filesystem::path& path) {
  const auto address = unix_address(path);
  if (!address) return fail(address.error());
  const std::string what = fmt::format("cannot listen on {}", path.string());
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  if (std::filesystem::is_socket(path, ignored)) {
    const Fd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (connect(probe.get(), generic(*address), sizeof *address) == 0 || errno == EAGAIN) {
      return fail(what, "another coordinator answers there", "stop it, or choose another --socket");
    }
    std::filesystem::remove(path, ignored);
  }
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Anyone may connect: what a caller may do follows from who it is.
  if (bind(listener.get(), generic(*address), sizeof *address) != 0 || chmod(path.c_str(), 0666) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    return fail(what, errno_text(errno), "choose a --socket in a folder that this user may write to");
  }
  return ControlServer(path, std::move(listener));
}

ControlServer::~ControlServer() {
  if (listener_) unlink(path_.c_str());
}

std::vector<Watch> ControlServer::watches() const {
  std::vector<Watch> watches{{.fd = listener_.get()}};
  for (const auto& [id, connection] : connections_) {
    if (connection.stage == Stage::answering) continue;
    const bool writing = connection.stage == Stage::writing;
    watches.push_back({.fd = connection.fd.get(), .read = !writing, .write = writing});
  }
  return watches;
}

void ControlServer::accept_callers(Time now) {
  while (Fd fd{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    std::optional<Caller> caller = caller_on(fd.get());
    if (!caller) continue;
    const auto same_user = [&](const auto& entry) { return entry.second.caller.uid == caller->uid; };
    if (connections_.size() >= most_connections ||
        std::count_if(connections_.begin(), connections_.end(), same_user) >= most_connections_per_user) {
      continue;
    }
    next_call_ = after(next_call_);
    connections_.emplace(
        next_call_,
        Connection{.fd = std::move(fd), .caller = std::move(*caller), .give_up = now + stall_time});
  }
}

bool ControlServer::read_request(Connection& connection) {
  std::array<char, 65536> block;
  const auto is_too_much = [&] {
    if (connection.buffer.size() <= block.size()) return false;
    Bytes held;
    for (const auto& [id, other] : connections_)
      if (other.caller.uid == connection.caller.uid && other.stage == Stage::reading)
        held.value += std::ssize(other.buffer);
    return std::ssize(connection.buffer) > most_request_bytes.value || held > most_unread_per_user;
  };
  while (connection.stage == Stage::reading) {
    const ssize_t size = read(connection.fd.get(), block.data(), block.size());
    if (size <= 0) return size < 0 && (errno == EAGAIN || errno == EINTR);
    const std::string_view piece(block.data(), size);
    const std::size_t end = piece.find('\n');
    connection.buffer += piece.substr(0, end);
    connection.too_large = is_too_much();
    if (connection.too_large) {
      connection.buffer.clear();
      connection.buffer.shrink_to_fit();
    }
    if (connection.too_large || end != std::string_view::npos) connection.stage = Stage::answering;
  }
  return true;
}

bool ControlServer::write_answer(Connection& connection) {
  while (connection.written < connection.buffer.size()) {
    const std::string_view rest = std::string_view(connection.buffer).substr(connection.written);
    const ssize_t size = send(connection.fd.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0) return errno == EAGAIN || errno == EINTR;
    connection.written += size;
  }
  return false;
}

std::vector<Call> ControlServer::serve(Time now) {
  std::erase_if(connections_, [&](const auto& entry) {
    // While its answer is being worked out, it is not the caller who stalls.
    const Duration allowance = entry.second.stage == Stage::answering ? longest_work : Duration::zero();
    return now >= entry.second.give_up + allowance;
  });
  accept_callers(now);
  std::vector<Call> calls;
  for (auto entry = connections_.begin(); entry != connections_.end();) {
    Connection& connection = entry->second;
    bool lives = true;
    if (connection.stage == Stage::writing) {
      lives = write_answer(connection);
    } else if (connection.stage == Stage::reading) {
      lives = read_request(connection);
      if (connection.stage == Stage::answering) {
        calls.push_back(
            {entry->first, connection.caller, std::exchange(connection.buffer, {}), connection.too_large});
      }
    }
    entry = lives ? std::next(entry) : connections_.erase(entry);
  }
  return calls;
}

void ControlServer::answer(CallId call, std::string bytes, Time now) {
  const auto found = connections_.find(call);
  if (found == connections_.end()) return;
  Connection& connection = found->second;
  connection.stage = Stage::writing;
  connection.buffer = std::move(bytes);
  connection.give_up = now + stall_time;
  if (!write_answer(connection)) connections_.erase(found);
}

tl::expected<std::string, CallFailure> call_control(const std::filesystem::path& path,
                                                    std::string_view request, Duration patience) {
  const auto failure = [&](std::string cause, bool may_have_arrived) {
    const char* cure =
        may_have_arrived ? "see its log"
                         : "run this on the coordinator's machine; if this is it, start wattle-coordinator, "
                           "or name its socket with --socket or WATTLE_SOCKET";
    return tl::unexpected(CallFailure{
        {fmt::format("no answer from a coordinator at {}", path.string()), std::move(cause), cure},
        may_have_arrived});
  };
  if (const auto address = unix_address(path); !address) return tl::unexpected(CallFailure{address.error()});
  const auto connection = connect_unix(path, patience);
  if (!connection) return failure(connection.error().what, false);
  const Fd& fd = *connection;
  if (!send_all(fd.get(), std::string(request) + '\n')) return failure(errno_text(errno), true);
  std::string answer;
  std::array<char, 65536> block;
  while (const ssize_t size = read(fd.get(), block.data(), block.size())) {
    if (size < 0 && errno == EAGAIN)
      return failure(fmt::format("it was silent for {}", rounded(patience)), true);
    if (size < 0 && errno != EINTR) return failure(errno_text(errno), true);
    answer.append(block.data(), std::max<ssize_t>(size, 0));
  }
  if (answer.find('\n') == std::string::npos) return failure("it closed the connection", true);
  return answer;
}

}  // namespace wattle::platform
