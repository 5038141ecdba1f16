#pragma once

#include "coordinator/logic/power/off.hpp"

namespace wattle::coordinator {

/// Asleep as soon as it is empty.
class Sleep final : public OffAtOnce {
 public:
  [[nodiscard]] bool sleeps() const override { return true; }
};

}  // namespace wattle::coordinator
