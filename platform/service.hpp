#pragma once

// What a daemon tells systemd. Under any other parent, nothing happens.

#include <string>

#include "core/units.hpp"

namespace wattle::platform {

class Service {
 public:
  Service();

  /// After starting, and after each reload.
  static void ready();
  static void reloading();
  static void stopping();

  /// The line in `systemctl status`. It is sent only if it is news.
  void show(std::string status);

  /// Only the loop that does the work calls this, at each turn. Returns when it must turn again.
  [[nodiscard]] Time feed_watchdog(Time now);

 private:
  std::string status_;
  Duration feeding_period_{};  ///< Zero without a watchdog.
  Time feeding_due_ = never;
};

}  // namespace wattle::platform
