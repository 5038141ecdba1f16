#pragma once

// The loop of every training command: progress, checkpoints and Ctrl-C.

#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::train {

/// The flags that all training commands have.
struct RunOptions {
  std::string output;
  std::string checkpoint;
  int stop_after = 0;  ///< Rounds of this call; 0 runs to the end.
  bool force = false;
  bool json = false;

  [[nodiscard]] std::string checkpoint_path() const {
    return checkpoint.empty() ? output + ".checkpoint" : checkpoint;
  }
  /// Before a long run rather than after it.
  [[nodiscard]] Result<> check_paths(const std::vector<std::string>& inputs) const;
  /// Hands `load` the checkpoint's bytes, if there is one.
  [[nodiscard]] Result<> resume(std::size_t max_bytes,
                                const std::function<Result<>(std::string_view)>& load) const;
};

struct Rounds {
  std::string_view name;  ///< Of one: "episode".
  int done = 0;
  int all = 0;
  /// Gets the number of rounds before it.
  std::function<Result<>(int)> train;
  std::function<std::string()> status;
  std::function<std::string(int done)> checkpoint;

  /// Until the run ends, is told to pause, or is interrupted. It leaves a checkpoint even at the end, so
  /// that a failed test or write does not cost the run.
  Result<> run(const RunOptions& options);
  [[nodiscard]] std::string how_to_resume(const RunOptions& options) const;
};

/// For a run that has not ended: 0, or what a shell reports of the signal that stopped it.
int exit_code_of_pause();
/// The error of a loss that is no longer finite.
Result<> check_loss(double loss);

}  // namespace wattle::train
