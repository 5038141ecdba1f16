#pragma once

// Plays many variants over many seeds, on several threads.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/study/variant.hpp"
#include "core/tariff.hpp"
#include "sim/run_result.hpp"

namespace wattle::study {

inline constexpr std::size_t most_runs = 100'000;
Error too_many_runs();

/// What an input and a variant's world keys come to, at the first seed.
struct World {
  std::vector<std::string> assumptions;
  std::vector<std::string> warnings;  ///< Each run repeats them, before its own.
  std::size_t hosts = 0;
  std::optional<Duration> slot;
  bool depends_on_seed = false;
  bool has_movable_jobs = false;
};

struct Run {
  sim::RunResult result;  ///< Only the first seed's has a timeline.
  std::uint64_t refused_answers = 0;
  std::vector<std::string> warnings;
};

/// A variant on an input, and what came of it.
struct Trial {
  std::string name;
  std::shared_ptr<const sim::Input> input;
  Variant variant;  ///< `survey` gives it the input's slot.
  /// If set, it gets the schedule of the first seed.
  std::function<void(std::string_view)> write_schedule;

  std::shared_ptr<const World> world;
  bool depends_on_seed = false;
  std::vector<std::shared_ptr<const Run>> runs;  ///< One for each seed.
};

struct Progress {
  double share = 0;
  std::size_t runs_done = 0;
  std::size_t runs = 0;
};

/// Runs that must give the same result are played once. A thread holds one workload at a time.
class Batch {
 public:
  /// Finds what each trial assumes, and so any fault in what the user gave. The trials must outlive it.
  static Result<Batch> survey(const std::vector<Trial*>& trials, std::vector<std::uint64_t> seeds);

  /// Fills each trial's `runs`, with the same results on any number of threads. One thread at a time calls
  /// `on_progress`. The first error, of a run or from that, ends all runs.
  Result<> run(const Tariffs& tariffs, unsigned threads,
               const std::function<Result<>(const Progress&)>& on_progress);

  Batch(Batch&& other) noexcept;
  ~Batch();

 private:
  struct State;
  explicit Batch(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// The cores that this process may run on.
unsigned usable_cores();

}  // namespace wattle::study
