#pragma once

#include <memory>

#include "platform/switches/site_commands.hpp"

namespace wattle::platform {

/// A host's switch, of any kind. None can cut power. Calls block; make one at a time.
class Switch {
 public:
  virtual ~Switch() = default;

  /// Success means accepted, not done. It does nothing to a host that is on.
  virtual Result<> power_on() = 0;
  /// An error means unknown, never off.
  virtual Result<bool> is_on() = 0;
};

std::shared_ptr<Switch> make_switch(const std::string& host, const PowerSwitch& settings,
                                    const SiteSwitches& site);

/// Checks what an operator typed, and completes it. It sends nothing.
Result<PowerSwitch> checked(const PowerSwitch& typed, const SiteSwitches& site);

}  // namespace wattle::platform
