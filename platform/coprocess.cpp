#include "platform/coprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "platform/clock.hpp"
#include "platform/spawn.hpp"

namespace wattle::platform {

tl::expected<std::unique_ptr<Coprocess>, int> Coprocess::start(const std::vector<std::string>& argv) {
  std::unique_ptr<Coprocess> child(new Coprocess);
  Fd output_writer;
  if (!open_pipe(child->input_reader_, child->input_) || !open_pipe(child->output_, output_writer) ||
      fcntl(child->input_.get(), F_SETFL, O_NONBLOCK) != 0) {
    return tl::unexpected(errno);
  }
  const Wiring wiring{.in = child->input_reader_.get(), .out = output_writer.get(), .own_session = false};
  pid_t pid = 0;
  if (const int code = spawn(argv, {}, wiring, pid); code != 0) return tl::unexpected(code);
  child->pid_ = pid;
  return child;
}

Coprocess::~Coprocess() {
  if (pid_ == 0 || exit_code_) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

Coprocess::Reply Coprocess::ask(std::string line, Duration limit) {
  line += '\n';
  return converse(line, longest_line, limit, [&]() -> std::optional<std::string> {
    const std::size_t end = received_.find('\n');
    if (end == std::string::npos) return std::nullopt;
    std::string reply = received_.substr(0, end);
    received_.erase(0, end + 1);
    return reply;
  });
}

Coprocess::Reply Coprocess::ask_framed(std::string_view bytes, std::size_t longest_reply, Duration limit) {
  std::uint64_t length = bytes.size();
  std::string request(reinterpret_cast<const char*>(&length), sizeof length);
  return converse(request.append(bytes), longest_reply, limit, [&]() -> std::optional<std::string> {
    if (received_.size() < sizeof length) return std::nullopt;
    std::memcpy(&length, received_.data(), sizeof length);
    if (received_.size() - sizeof length < length) return std::nullopt;
    std::string reply = received_.substr(sizeof length, length);
    received_.erase(0, sizeof length + length);
    return reply;
  });
}

Coprocess::Reply Coprocess::converse(std::string_view unsent, std::size_t longest, Duration limit,
                                     const std::function<std::optional<std::string>()>& take_reply) {
  using Kind = Reply::Kind;
  const Time deadline = now() + limit;
  while (true) {
    // What it wrote before it exited still counts, so the exit is asked about first.
    const bool gone = exit_code_ || !output_;
    const bool heard = exchange(unsent, gone ? 0 : ask_every_ms);
    if (auto reply = unsent.empty() ? take_reply() : std::nullopt) return {Kind::line, std::move(*reply)};
    if (received_.size() > longest) return {Kind::too_long, received_};
    if (gone && !heard) return {Kind::closed, received_};
    if (!heard && has_exited()) continue;
    if (now() >= deadline) return {Kind::timed_out, received_};
  }
}

std::optional<int> Coprocess::finish(Duration limit) {
  input_.close();
  std::string_view nothing;
  const Time deadline = now() + limit;
  while (!has_exited() && now() < deadline && received_.size() <= longest_line) exchange(nothing, 1);
  exchange(nothing, 0);
  return exit_code_;
}

bool Coprocess::exchange(std::string_view& unsent, int wait_ms) {
  if (!unsent.empty()) {
    const ssize_t sent = write(input_.get(), unsent.data(), unsent.size());
    if (sent > 0) unsent.remove_prefix(sent);
  }
  std::array pipes{pollfd{output_.get(), POLLIN, 0}, pollfd{unsent.empty() ? -1 : input_.get(), POLLOUT, 0}};
  if (::poll(pipes.data(), pipes.size(), wait_ms) <= 0 || pipes[0].revents == 0) return false;

  std::array<char, 65'536> buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count == 0) output_.close();
  if (count > 0) received_.append(buffer.data(), count);
  return count > 0;
}

bool Coprocess::has_exited() {
  if (exit_code_) return true;
  int status = 0;
  // If SIGCHLD is ignored the call fails, as the child leaves no status behind.
  if (waitpid(pid_, &status, WNOHANG) != 0) exit_code_ = exit_code_of(status);
  return exit_code_.has_value();
}

}  // namespace wattle::platform
