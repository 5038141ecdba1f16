#pragma once

#include <string>

#include "train/course.hpp"
#include "train/evaluation.hpp"
#include "train/rounds.hpp"
#include "train/settings.hpp"

namespace wattle::train {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;

struct QmixOptions {
  Settings settings;
  RunOptions run;
  LogOptions log;
  std::string from;  ///< Empty is the shipped weights.
};

struct EvaluateOptions {
  EvaluationPlan plan;
  std::string weights;  ///< Empty is the shipped ones.
  bool json = false;
};

/// For each of the coordinator's models.
struct CourseOptions {
  std::string_view model;
  std::string_view round;  ///< What it calls one: "generation".
  CoursePlan plan;
  RunOptions run;
  LogOptions log;
  std::vector<std::string> frames;   ///< For gnn.
  std::string heads = "both";        ///< For unreal.
  std::string shape = "unbalanced";  ///< For evolved.
};

// Each returns the program's exit code.
int run_qmix(QmixOptions options);
int run_evaluate(const EvaluateOptions& options);
int run_course(const CourseOptions& options);
int run_learner(std::uint64_t seed);
int complain(const Error& error, int exit_code);

}  // namespace wattle::train
