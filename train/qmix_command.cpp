#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "report/terminal.hpp"
#include "train/checkpoint.hpp"
#include "train/commands.hpp"
#include "train/files.hpp"

namespace wattle::train {
namespace {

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
  Progress(const Settings& settings, int first_episode)
      : settings_(settings), first_episode_(first_episode) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(const TrainingState& state) {
    const auto now = Clock::now();
    if (!on_terminal_ || now - shown_ < progress_period) return;
    shown_ = now;
    const auto left =
        (now - began_) / (state.episodes_done - first_episode_) * (settings_.episodes - state.episodes_done);
    fmt::print(stderr, "\r\033[Kepisode {} of {}, epsilon {:.2f}, loss {:.4f}, {} s left",
               state.episodes_done, settings_.episodes, epsilon_of(state, settings_), state.loss, left / 1s);
  }

 private:
  Settings settings_;
  int first_episode_;
  bool on_terminal_ = report::takes_escape_codes(STDERR_FILENO);
  Clock::time_point began_ = Clock::now();
  Clock::time_point shown_ = began_;
};

Result<TrainingState> begin_or_resume(const QmixOptions& options, const std::string& checkpoint) {
  for (const std::string& path : {options.output, checkpoint})
    if (auto writable = check_writable(path); !writable) return fail(writable.error());
  std::error_code error;
  if (std::filesystem::absolute(options.output, error).lexically_normal() ==
      std::filesystem::absolute(checkpoint, error).lexically_normal())
    return fail("--output and --checkpoint name the same file", {}, "give each its own");
  if (!std::filesystem::exists(checkpoint, error)) return initial_state(options.settings);

  return read_file(checkpoint, qmix_checkpoint.max_bytes).and_then([&](const std::string& bytes) {
    return load_checkpoint(bytes, options.settings).map_error([&](Error cause) {
      cause.what = fmt::format("cannot resume from {:?}: {}", checkpoint, cause.what);
      return cause;
    });
  });
}

/// Until the run ends, is told to pause, or is interrupted.
Result<> train(TrainingState& state, const QmixOptions& options, const std::string& checkpoint) {
  const Settings& settings = options.settings;
  const int pause_at = options.stop_after > 0 ? state.episodes_done + options.stop_after : settings.episodes;
  Progress progress(settings, state.episodes_done);
  auto saved = Clock::now();
  while (state.episodes_done < std::min(pause_at, settings.episodes) && caught_signal == 0) {
    train_one_episode(state, settings);
    if (!std::isfinite(state.loss))
      return fail("training diverged", "the loss is no longer finite", "lower --learning-rate");
    progress.show(state);
    if (Clock::now() - saved < checkpoint_period) continue;
    if (auto written = replace_file(checkpoint, save_checkpoint(state, settings)); !written) return written;
    saved = Clock::now();
  }
  if (state.episodes_done < settings.episodes)
    return replace_file(checkpoint, save_checkpoint(state, settings));

  const models::Weights weights = agent_network_of(state.online, settings.design);
  return replace_file(options.output, save_weights(*weights, {{"flags", as_flags(settings)}})).map([&] {
    std::remove(checkpoint.c_str());
  });
}

}  // namespace

int run_qmix(const QmixOptions& options) {
  catch_signals();
  const std::string checkpoint =
      options.checkpoint.empty() ? options.output + ".checkpoint" : options.checkpoint;
  auto state = begin_or_resume(options, checkpoint);
  if (!state) return complain(state.error(), exit_bad_input);
  const int resumed_at = state->episodes_done;
  if (auto trained = train(*state, options, checkpoint); !trained)
    return complain(trained.error(), exit_failure);

  const bool finished = state->episodes_done == options.settings.episodes;
  if (options.json) {
    const nlohmann::ordered_json summary{
        {"finished", finished},
        {"episodes", options.settings.episodes},
        {"episodes_done", state->episodes_done},
        {"resumed_at", resumed_at},
        {"loss", state->loss},
        {finished ? "weights" : "checkpoint", finished ? options.output : checkpoint}};
    fmt::print("{}\n", summary.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  } else if (finished) {
    fmt::print("Trained for {} episodes, to a loss of {:.4f}. The weights are in {:?}.\n",
               state->episodes_done, state->loss, options.output);
  } else {
    fmt::print("Stopped after episode {} of {}. The same command resumes from {:?}.\n", state->episodes_done,
               options.settings.episodes, checkpoint);
  }
  return finished || caught_signal == 0 ? 0 : 128 + caught_signal;
}

}  // namespace wattle::train
