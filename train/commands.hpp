#pragma once

#include <string>

#include "train/evaluation.hpp"
#include "train/own_log.hpp"
#include "train/settings.hpp"

namespace wattle::train {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;

struct QmixOptions {
  Settings settings;
  std::string output;
  std::string checkpoint;  ///< Empty is the output's name with ".checkpoint" added.
  LogOptions log;
  std::string from;  ///< Empty is the shipped weights.
  bool force = false;
  int stop_after = 0;  ///< Episodes of this call; 0 runs to the end.
  bool json = false;
};

struct EvaluateOptions {
  EvaluationPlan plan;
  std::string weights;  ///< Empty is the shipped ones.
  bool json = false;
};

// Each returns the program's exit code.
int run_qmix(QmixOptions options);
int run_evaluate(const EvaluateOptions& options);
int complain(const Error& error, int exit_code);

}  // namespace wattle::train
