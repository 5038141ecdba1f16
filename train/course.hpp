#pragma once

// The training of one of the coordinator's models.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "train/log_study.hpp"
#include "train/parameters.hpp"

namespace wattle::train {

/// How the result does on data that training never saw.
struct Findings {
  struct Figure {
    std::string name;  ///< Its key in JSON, and its column's title.
    double value = 0;
    std::vector<double> parts;  ///< If `value` is their mean. Only JSON shows them.
  };
  struct Entrant {
    std::string name;
    std::vector<Figure> figures;  ///< The same ones for each.
  };

  std::string title;
  std::vector<Entrant> entrants;  ///< In the first figure, lower is better.
  std::string rival;              ///< The simpler way that does best, if the result does no better.
  std::string formula;            ///< If the result can be read.

  static Figure mean_of(std::string name, std::vector<double> parts);
  /// Where the entrants whose names begin with "new" are the result, and the others its rivals.
  void name_rival();
};

/// All that decides the outcome, apart from the data.
struct CoursePlan {
  std::uint64_t seed = 1;
  int rounds = 1;
  double learning_rate = 0;

  /// At the start of a round. It falls to a twentieth.
  [[nodiscard]] double rate_in(int round) const { return learning_rate * (1 - 0.95 * round / rounds); }
};

class Course {
 public:
  virtual ~Course() = default;

  /// `round` counts from 0. The outcome follows from it, the plan and `state()` alone.
  virtual Result<> train(int round) = 0;
  /// A few words for the line of progress.
  [[nodiscard]] virtual std::string status() const = 0;
  /// What a checkpoint holds, by name. The shapes never change.
  virtual std::map<std::string, Parameters*> state() = 0;

  /// The model's file. `flags` are those that make it again.
  [[nodiscard]] virtual std::string result(const std::string& flags) const = 0;
  [[nodiscard]] virtual Result<Findings> test() const = 0;
};

inline constexpr models::FileKind course_checkpoint{
    .name = "course-checkpoint", .version = 1, .max_bytes = 64 << 20};

std::string save_checkpoint(Course& course, const std::string& flags, int rounds_done);
/// Gives the number of rounds that are done. Refuses the checkpoint of a run with other flags.
Result<int> load_checkpoint(std::string_view bytes, Course& course, const std::string& flags);

}  // namespace wattle::train
