// How fast a checkpoint travels between two processes over loopback, and what it costs each of them.
// usage: bench-transfer [SIZE]     (1GiB; it needs twice that in TMPDIR)

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/transport/checkpoint_transfer.hpp"

namespace {

using namespace wattle;
using namespace wattle::platform;

constexpr AttemptId attempt{1};

double megabytes(std::string_view field) {
  const std::string status = read_file("/proc/self/status").value_or("");
  return std::stod(status.substr(status.find(field) + field.size())) * 1024 / 1e6;
}

/// Of this process, from its construction on.
class Cost {
 public:
  void print(std::string_view who) const {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto cpu = std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    fmt::print("{}: {:.1f} s of CPU; resident {:.1f} MB before, {:.1f} MB at the peak\n", who,
               to_seconds(cpu), before_, megabytes("VmHWM:"));
    std::fflush(stdout);
  }

 private:
  double before_ = megabytes("VmRSS:");
};

bool make_file(const std::filesystem::path& path, Bytes size) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string block((64_KiB).value, 'x');
  for (std::int64_t left = size.value; left > 0; left -= std::ssize(block))
    if (!write_all(file.get(), std::string_view(block).substr(0, left))) return false;
  return fsync(file.get()) == 0;
}

/// Writes its port to the pipe, and serves until it is told to end.
int be_source(const KeyPair& keys, const OfferedCheckpoint& offered, int pipe) {
  sigset_t end{};
  sigaddset(&end, SIGTERM);
  sigprocmask(SIG_BLOCK, &end, nullptr);
  const Cost cost;
  auto server = CheckpointServer::listen({"127.0.0.1", 0}, keys);
  if (!server) return 1;
  server->offer({offered});
  if (!write_all(pipe, std::to_string(server->port()))) return 1;
  sigwaitinfo(&end, nullptr);
  cost.print("source");
  return 0;
}

Result<> be_target(const CheckpointRequest& request, const std::filesystem::path& file) {
  const Cost cost;
  const Time start = now();
  return fetch(request, file).map([&](Bytes size) {
    const double took = to_seconds(now() - start);
    fmt::print("{} in {:.1f} s, on the disk: {:.0f} MB/s\n", rounded(size), took,
               static_cast<double>(size.value) / 1e6 / took);
    cost.print("target");
  });
}

Result<> measure(const std::filesystem::path& folder, Bytes size) {
  const KeyPair source = KeyPair::generate();
  const KeyPair target = KeyPair::generate();
  const OfferedCheckpoint offered{{attempt, to_text(target.public_key)}, folder / "made"};
  std::array<int, 2> ends{};
  if (!make_file(offered.file, size) || pipe(ends.data()) != 0)
    return fail("cannot prepare", errno_text(errno));
  const pid_t child = fork();
  if (child < 0) return fail("cannot start the source", errno_text(errno));
  if (child == 0) _exit(be_source(source, offered, ends[1]));
  close(ends[1]);
  std::array<char, 8> port{};
  auto result =
      read(ends[0], port.data(), port.size() - 1) > 0
          ? be_target(
                {{fmt::format("127.0.0.1:{}", port.data()), to_text(source.public_key)}, attempt, target},
                folder / "copy")
          : fail("the source cannot listen");
  kill(child, SIGTERM);
  waitpid(child, nullptr, 0);
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder = std::filesystem::temp_directory_path() / "wattle-bench-XXXXXX";
  const auto done = parse_bytes(argc > 1 ? argv[1] : "1GiB").and_then([&](Bytes size) -> Result<> {
    if (mkdtemp(folder.data()) == nullptr) return fail("cannot make " + folder, errno_text(errno));
    auto measured = measure(folder, size);
    std::filesystem::remove_all(folder);
    return measured;
  });
  if (!done) fmt::print(stderr, "{}\n", describe(done.error()));
  return done ? 0 : 1;
}
