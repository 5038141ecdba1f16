#pragma once

#include "coordinator/logic/power/policy.hpp"

namespace wattle::coordinator {

class StayOn final : public IdlePolicy {
 public:
  [[nodiscard]] Time switch_off_at(const Host& /*host*/, const Cluster& /*cluster*/,
                                   Time /*now*/) const override {
    return never;
  }
};

}  // namespace wattle::coordinator
