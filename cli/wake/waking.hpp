#pragma once

#include <functional>
#include <string>

#include "platform/switches/inventory.hpp"

namespace wattle::cli {

struct WakePace {
  Duration stagger{};       ///< Between one host and the next.
  Duration timeout = 1min;  ///< For a switch to say "on".
};

struct Woken {
  bool verified = false;  ///< Otherwise its switch cannot be read.
  std::string note;
};

/// Switches all the hosts on, none waiting for another, and tells of each as it is settled.
void wake_hosts(const platform::Inventory& inventory, WakePace pace,
                const std::function<void(const std::string& host, const Result<Woken>&)>& tell);

}  // namespace wattle::cli
