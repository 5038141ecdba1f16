#pragma once

#include "coordinator/logic/power/policy.hpp"

namespace wattle::coordinator {

/// Off as soon as it is empty.
class OffAtOnce : public IdlePolicy {
 public:
  [[nodiscard]] Time switch_off_at(const Host& host, const Cluster& /*cluster*/,
                                   Time /*now*/) const override {
    return host.idle_since;
  }
};

}  // namespace wattle::coordinator
