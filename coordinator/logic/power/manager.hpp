#pragma once

#include <memory>
#include <string>
#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/effects.hpp"
#include "coordinator/logic/power/rails.hpp"

namespace wattle::coordinator {

/// Decides which hosts go off and which come on, and watches those that should be reporting. It looks
/// only at hosts that have changed or whose time has come.
class PowerManager {
 public:
  PowerManager(std::unique_ptr<IdlePolicy> policy, std::string own_kernel_boot)
      : policy_(std::move(policy)), own_kernel_boot_(std::move(own_kernel_boot)) {}

  void set_policy(std::unique_ptr<IdlePolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, bool queue_held, Time now, std::vector<Effect>& effects);
  [[nodiscard]] Time next_wakeup() const { return timers_.empty() ? never : timers_.begin()->first; }

  [[nodiscard]] RailsView rails(const Cluster& cluster, bool queue_held, Time now) const {
    return {cluster.settings, *policy_, own_kernel_boot_, queue_held, now};
  }

 private:
  /// Both return when to look at the host again.
  Time review(Cluster& cluster, Host& host, const RailsView& view, std::vector<Effect>& effects);
  Time consider_on(Cluster& cluster, Host& host, Time now);

  std::unique_ptr<IdlePolicy> policy_;
  std::string own_kernel_boot_;
  std::vector<Time> due_;  ///< Indexed by HostId.
  std::set<std::pair<Time, HostId>> timers_;
  std::set<HostId> booting_;
  std::set<HostId> waiting_to_boot_;
};

}  // namespace wattle::coordinator
