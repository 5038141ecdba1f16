#pragma once

#include "coordinator/logic/power/policy.hpp"

namespace wattle::coordinator {

/// Off after a fixed time with nothing to do.
class OffAfter final : public IdlePolicy {
 public:
  [[nodiscard]] Time switch_off_at(const Host& host, const Cluster& cluster, Time /*now*/) const override {
    return host.idle_since + cluster.settings.idle_time;
  }
};

}  // namespace wattle::coordinator
