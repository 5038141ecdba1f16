#include "platform/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/fd.hpp"
#include "platform/spawn.hpp"

namespace wattle::platform {
namespace {

class Capture {
 public:
  explicit Capture(Bytes most) : most_(static_cast<std::size_t>(most.value)) {}

  [[nodiscard]] bool open() {
    return open_pipe(reader, writer) && fcntl(reader.get(), F_SETFL, O_NONBLOCK) == 0;
  }

  /// Takes up to a full pipe.
  void read() {
    if (!reader) return;
    std::array<char, 65'536> buffer{};
    const ssize_t count = ::read(reader.get(), buffer.data(), buffer.size());
    if (count == 0) reader.close();
    if (count > 0) text.append(buffer.data(), std::min<std::size_t>(count, most_ - text.size()));
  }

  Fd reader;
  Fd writer;
  std::string text;

 private:
  std::size_t most_;
};

}  // namespace

Result<Exit> run(const Command& command) {
  if (command.argv.empty()) return fail("cannot run an empty command");
  const std::string what = "cannot run " + printable(command.argv[0]);
  Capture out(command.most_output);
  Capture err(command.most_output);
  pid_t child = 0;
  const int code = out.open() && err.open() ? spawn(command.argv, command.env,
                                                    {.out = out.writer.get(), .err = err.writer.get()}, child)
                                            : errno;
  if (code != 0) return fail(what, errno_text(code), code == ENOENT ? "install it, or check its path" : "");
  out.writer.close();
  err.writer.close();

  const Time deadline = now() + command.deadline;
  bool timed_out = false;
  int status = 0;
  for (pid_t ended = 0; ended == 0;) {
    std::array pipes{pollfd{out.reader.get(), POLLIN, 0}, pollfd{err.reader.get(), POLLIN, 0}};
    ::poll(pipes.data(), pipes.size(), ask_every_ms);
    if (!timed_out && now() >= deadline) {
      timed_out = true;
      kill(-child, SIGKILL);
    }
    ended = waitpid(child, &status, WNOHANG);
    if (ended < 0) return fail(what, "its exit status was lost: " + errno_text(errno));
    out.read();
    err.read();
  }
  return Exit{.code = exit_code_of(status),
              .timed_out = timed_out,
              .out = std::move(out.text),
              .err = std::move(err.text)};
}

}  // namespace wattle::platform
