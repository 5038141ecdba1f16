#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "core/text.hpp"
#include "report/numbers.hpp"
#include "report/terminal.hpp"
#include "train/checkpoint.hpp"
#include "train/commands.hpp"
#include "train/files.hpp"
#include "train/handover.hpp"

namespace wattle::train {
namespace {

using report::counted;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::ordered_json;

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

Result<> prepare_fine_tuning(QmixOptions& options) {
  if (options.log.path.empty()) return {};
  std::error_code error;
  for (const std::string& input : {options.log.path, options.log.cluster})
    if (std::filesystem::equivalent(input, options.output, error))
      return fail("--output names an input", {}, "give the weights a file of their own");
  const auto from = weights_at(options.from);
  if (!from) return fail(from.error());
  auto log = OwnLog::read(options.log, options.settings.seed);
  if (!log) return fail(log.error());
  for (const std::string& warning : log->warnings())
    fmt::print(stderr, "wattle-train: {}\n", printable(warning));
  options.settings.from = *from;
  options.settings.design = (*from)->design();
  options.settings.log = std::make_shared<const OwnLog>(std::move(*log));
  return {};
}

Result<TrainingState> begin_or_resume(const QmixOptions& options, const std::string& checkpoint) {
  for (const std::string& path : {options.output, checkpoint})
    if (auto writable = check_writable(path); !writable) return fail(writable.error());
  std::error_code error;
  if (std::filesystem::absolute(options.output, error).lexically_normal() ==
      std::filesystem::absolute(checkpoint, error).lexically_normal())
    return fail("--output and --checkpoint name the same file", {}, "give each its own");
  if (const auto size = std::filesystem::file_size(options.output, error);
      !error && size > 0 && !options.force) {
    if (const auto present = weights_at(options.output); !present)
      return fail(fmt::format("{:?} holds something other than sound weights", options.output),
                  present.error().cause, "name another output, or give --force to replace it");
  }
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
  // Also at the end, so that a failed test or write does not cost the run.
  return replace_file(checkpoint, save_checkpoint(state, settings));
}

Json summary_of(const TrainingState& state, const QmixOptions& options, int resumed_at) {
  Json summary{{"finished", state.episodes_done == options.settings.episodes},
               {"episodes", options.settings.episodes},
               {"episodes_done", state.episodes_done},
               {"resumed_at", resumed_at},
               {"loss", state.loss}};
  if (options.settings.log) summary["assumptions"] = options.settings.log->assumptions();
  return summary;
}

void print(const Json& summary) {
  fmt::print("{}\n", summary.dump(2, ' ', false, Json::error_handler_t::replace));
}

void print_as_json(Json summary, const Handover& handover) {
  summary["weights"] = handover.path;
  summary["accepted"] = handover.accepted;
  summary["tested_on_log"] = handover.on_log;
  summary["test"] = Json::object();
  for (const auto& [name, outcome] : handover.tested)
    summary["test"][name] = {{"energy_kwh", outcome.energy / Joules{3.6e6}},
                             {"missed_tasks", outcome.missed}};
  print(summary);
}

void print_as_text(const TrainingState& state, const Handover& handover, const OwnLog* log) {
  if (log != nullptr)
    for (const std::string& sentence : log->assumptions()) fmt::print("{}\n", printable(sentence));
  if (!handover.tested.empty())
    fmt::print("Modelled, with the default policies, on {}:\n",
               handover.on_log && log != nullptr
                   ? counted(log->trial().workload->jobs.size(), "later job") + " of the log"
                   : "generated workloads");
  for (const auto& [name, outcome] : handover.tested)
    fmt::print("  {:<17} {:>#10.6g} kWh, {} late or rejected\n", name + " weights",
               outcome.energy / Joules{3.6e6}, counted(outcome.missed, "task"));
  fmt::print("Trained for {} episodes, to a loss of {:.4f}. The weights are in {:?}.\n", state.episodes_done,
             state.loss, handover.path);
}

int finish(const TrainingState& state, const QmixOptions& options, const std::string& checkpoint,
           Json summary) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  const auto handover = hand_over(agent_network_of(state.online, options.settings.design), options);
  if (!handover) return complain(handover.error(), exit_failure);
  std::remove(checkpoint.c_str());
  if (options.json) {
    print_as_json(std::move(summary), *handover);
  } else {
    print_as_text(state, *handover, options.settings.log.get());
  }
  if (handover->accepted) return 0;
  std::fflush(stdout);
  return complain({fmt::format("nothing is written to {:?}", options.output), "the new weights test worse",
                   "keep the weights in use, or train with more --episodes or another --seed"},
                  exit_failure);
}

}  // namespace

int run_qmix(QmixOptions options) {
  if (auto prepared = prepare_fine_tuning(options); !prepared)
    return complain(prepared.error(), exit_bad_input);
  catch_signals();
  const std::string checkpoint =
      options.checkpoint.empty() ? options.output + ".checkpoint" : options.checkpoint;
  auto state = begin_or_resume(options, checkpoint);
  if (!state) return complain(state.error(), exit_bad_input);
  const int resumed_at = state->episodes_done;
  if (auto trained = train(*state, options, checkpoint); !trained)
    return complain(trained.error(), exit_failure);

  Json summary = summary_of(*state, options, resumed_at);
  if (state->episodes_done == options.settings.episodes)
    return finish(*state, options, checkpoint, std::move(summary));
  if (options.json) {
    summary["checkpoint"] = checkpoint;
    print(summary);
  } else {
    fmt::print("Stopped after episode {} of {}. The same command resumes from {:?}.\n", state->episodes_done,
               options.settings.episodes, checkpoint);
  }
  return caught_signal == 0 ? 0 : 128 + caught_signal;
}

}  // namespace wattle::train
