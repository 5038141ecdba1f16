#pragma once

// An operator's log, as episodes for QMIX.

#include <optional>
#include <string>
#include <vector>

#include "train/episodes.hpp"
#include "train/log_study.hpp"

namespace wattle::train {

class OwnLog {
 public:
  static Result<OwnLog> from(const LogStudy& study);

  /// One of the fleet's hosts, filled with tasks that came at about the same time.
  [[nodiscard]] sim::Episode episode(Random& random) const;
  [[nodiscard]] const Trial& trial() const { return trial_; }
  [[nodiscard]] const Provenance& provenance() const { return provenance_; }

 private:
  void learn_from(const sim::WorkloadJob& job);
  [[nodiscard]] sim::Episode host_for(const sim::EpisodeTask& task, Random& random) const;

  Trial trial_;
  Duration slot_{};
  std::vector<sim::EpisodeTask> tasks_;  ///< In the log's order.
  std::vector<std::size_t> growing_;     ///< Those of them that can go above their requests.
  double mean_serial_share_ = 0;         ///< Of those.
  Provenance provenance_;
};

}  // namespace wattle::train
