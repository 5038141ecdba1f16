#pragma once

// An operator's log, in two parts: the earlier jobs to learn from, and the later ones to test on.

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/inputs/input.hpp"
#include "train/trial.hpp"

namespace wattle::train {

/// Each means what the flag of that name does for `wattle simulate`.
struct LogOptions {
  std::string path;
  std::string cluster;
  std::optional<std::uint32_t> hosts;
  std::optional<double> headroom;
  std::optional<double> parallel;
  std::optional<double> deadline_factor;
  std::optional<double> estimate_error;
  bool movable = false;
};

/// Where training data came from, and what the user should know of it.
struct Provenance {
  std::string flags;  ///< Those that give it, with each file's hash for its name.
  std::vector<std::string> warnings;
  std::vector<std::string> assumptions;
};

struct LogStudy {
  std::shared_ptr<const sim::Workload> workload;
  sim::Fleet fleet;
  Provenance provenance;

  /// Refuses a log that is too short for two parts.
  static Result<LogStudy> read(const LogOptions& options, std::uint64_t seed,
                               std::set<sim::Topic> unstated = {});

  [[nodiscard]] std::span<const sim::WorkloadJob> earlier() const;
  [[nodiscard]] std::span<const sim::WorkloadJob> later() const;
  /// The first of these jobs, as many as play within minutes.
  [[nodiscard]] Trial trial_of(std::span<const sim::WorkloadJob> jobs) const;
};

}  // namespace wattle::train
