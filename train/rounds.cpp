#include "train/rounds.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "core/units.hpp"
#include "report/terminal.hpp"
#include "train/files.hpp"

namespace wattle::train {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr auto checkpoint_period = 60s;
constexpr auto progress_period = 250ms;

volatile std::sig_atomic_t caught_signal = 0;

void catch_signals() {
  const auto note = [](int signal) { caught_signal = signal; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
}

/// One line that rewrites itself on a terminal, and nothing in a pipe.
class Progress {
 public:
  explicit Progress(const Rounds& rounds) : rounds_(rounds), first_(rounds.done) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show() {
    const auto now = Clock::now();
    if (!on_terminal_ || now - shown_ < progress_period) return;
    shown_ = now;
    const auto left = (now - began_) / (rounds_.done - first_) * (rounds_.all - rounds_.done);
    fmt::print(stderr, "\r\033[K{} {} of {}, {}, {} s left", rounds_.name, rounds_.done, rounds_.all,
               rounds_.status(), left / 1s);
  }

 private:
  const Rounds& rounds_;
  int first_;
  bool on_terminal_ = report::takes_escape_codes(STDERR_FILENO);
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_ = began_;
};

}  // namespace

Result<> RunOptions::check_paths(const std::vector<std::string>& inputs) const {
  std::error_code error;
  for (const std::string& input : inputs)
    if (fs::equivalent(input, output, error))
      return fail("--output names an input", {}, "give the result a file of its own");
  for (const std::string& path : {output, checkpoint_path()})
    if (auto writable = check_writable(path); !writable) return writable;
  if (fs::absolute(output, error).lexically_normal() ==
      fs::absolute(checkpoint_path(), error).lexically_normal())
    return fail("--output and --checkpoint name the same file", {}, "give each its own");
  return {};
}

Result<> RunOptions::resume(std::size_t max_bytes,
                            const std::function<Result<>(std::string_view)>& load) const {
  const std::string path = checkpoint_path();
  if (std::error_code error; !fs::exists(path, error)) return {};
  return read_file(path, max_bytes).and_then([&](const std::string& bytes) {
    return load(bytes).map_error([&](Error cause) {
      cause.what = fmt::format("cannot resume from {:?}: {}", path, cause.what);
      return cause;
    });
  });
}

Result<> Rounds::run(const RunOptions& options) {
  catch_signals();
  const auto save = [&] { return replace_file(options.checkpoint_path(), checkpoint(done)); };
  const int pause_at = options.stop_after > 0 ? std::min(done + options.stop_after, all) : all;
  Progress progress(*this);
  auto saved = Clock::now();
  while (done < pause_at && caught_signal == 0) {
    if (auto trained = train(done); !trained) return trained;
    ++done;
    progress.show();
    if (Clock::now() - saved < checkpoint_period) continue;
    if (auto written = save(); !written) return written;
    saved = Clock::now();
  }
  Result<> written = save();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  return written;
}

std::string Rounds::how_to_resume(const RunOptions& options) const {
  return fmt::format("Stopped after {} {} of {}. The same command resumes from {:?}.", name, done, all,
                     options.checkpoint_path());
}

int exit_code_of_pause() { return caught_signal == 0 ? 0 : 128 + caught_signal; }

Result<> check_loss(double loss) {
  if (std::isfinite(loss)) return {};
  return fail("training diverged", "the loss is no longer finite", "lower --learning-rate");
}

}  // namespace wattle::train
