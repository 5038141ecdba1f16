#pragma once

// An operator's log, in two parts: the earlier jobs to learn from, and the later ones to test on.

#include <optional>
#include <string>
#include <vector>

#include "train/episodes.hpp"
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

class OwnLog {
 public:
  static Result<OwnLog> read(const LogOptions& options, std::uint64_t seed);
  static Result<OwnLog> split(const sim::Workload& workload, sim::Fleet fleet);

  /// One of the fleet's hosts, filled with tasks that came at about the same time.
  [[nodiscard]] sim::Episode episode(Random& random) const;
  [[nodiscard]] const Trial& trial() const { return trial_; }
  /// The flags that give this log, with each file's hash for its name.
  [[nodiscard]] const std::string& flags() const { return flags_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<std::string>& assumptions() const { return assumptions_; }

 private:
  void learn_from(const sim::WorkloadJob& job);
  [[nodiscard]] sim::Episode host_for(const sim::EpisodeTask& task, Random& random) const;

  Trial trial_;
  Duration slot_{};
  std::vector<sim::EpisodeTask> tasks_;  ///< In the log's order.
  std::vector<std::size_t> growing_;     ///< Those of them that can go above their requests.
  double mean_serial_share_ = 0;         ///< Of those.
  std::string flags_;
  std::vector<std::string> warnings_;
  std::vector<std::string> assumptions_;
};

}  // namespace wattle::train
