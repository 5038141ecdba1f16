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
  explicit PowerManager(std::unique_ptr<IdlePolicy> policy) : policy_(std::move(policy)) {}

  void set_policy(std::unique_ptr<IdlePolicy> policy) { policy_ = std::move(policy); }

  void advance(Cluster& cluster, bool queue_held, Time now, std::vector<Effect>& effects);
  [[nodiscard]] Time next_wakeup() const { return timers_.empty() ? never : timers_.begin()->first; }

  [[nodiscard]] RailsView rails(const Cluster& cluster, bool queue_held, Time now) const {
    return {cluster, *policy_, spares_, queue_held, now};
  }

 private:
  void classify(const Cluster& cluster, const Host& host);
  [[nodiscard]] bool lacks_spares(const Cluster& cluster) const {
    return spares_.size() < cluster.settings.spare_hosts;
  }
  // These return when to look at the host again.
  Time review(Cluster& cluster, Host& host, const RailsView& view, std::vector<Effect>& effects);
  Time consider_off(Cluster& cluster, Host& host, const RailsView& view);
  Time consider_on(Cluster& cluster, Host& host, const RailsView& view);

  std::unique_ptr<IdlePolicy> policy_;
  std::vector<Time> due_;  ///< Indexed by HostId.
  std::set<std::pair<Time, HostId>> timers_;
  std::set<HostId> booting_;
  std::set<HostId> waiting_to_boot_;
  // These two are kept only while spares are wanted.
  std::set<HostId> spares_;
  std::set<HostId> asleep_;
  std::set<HostId> on_for_others_;  ///< A change to any host may let these go.
};

}  // namespace wattle::coordinator
