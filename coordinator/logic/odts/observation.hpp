#pragma once

// What both networks of ODTS see, and how they choose.

#include <span>
#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "models/odts.hpp"

namespace wattle::coordinator {

/// The cluster at one moment. Use means what is requested.
class OdtsObservation {
 public:
  OdtsObservation(const Cluster& cluster, Time now);

  [[nodiscard]] models::OdtsState state(const Resources& task, Duration age = {}) const;
  /// `load` is without the task.
  [[nodiscard]] models::OdtsOption option(const Host& host, const Resources& load,
                                          const Resources& task) const;
  /// Of all hosts, by their curves, in the idle draws of a mean host.
  [[nodiscard]] double power() const { return power_ / mean_idle_; }
  /// Cores at work for each watt, against what full hosts would give.
  [[nodiscard]] double efficiency() const;

 private:
  [[nodiscard]] Duration oldest_age(const Host& host) const;

  const Cluster& cluster_;
  Time now_;
  models::OdtsState state_;
  Resources mean_capacity_{one_core, Bytes{1}};
  Watts mean_idle_{1};
  Watts power_;
  Watts peak_;
  Cores cores_;
  Cores busy_;
};

struct OdtsChoice {
  std::size_t option = 0;
  bool explores = false;
  models::OdtsStep step;  ///< Its reward is still to come.
};

/// The option with the highest value. With `random`, one time in twenty it takes the one that adds the least
/// power instead.
OdtsChoice choose(const models::OdtsNetwork& network, const models::OdtsState& state,
                  std::span<const models::OdtsOption> options, Random* random);

/// Drops the step if no learner takes those that have piled up.
void hand_in(const models::OdtsStep& step, std::vector<models::OdtsStep>& lessons);

}  // namespace wattle::coordinator
