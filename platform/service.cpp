#include "platform/service.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <chrono>
#include <utility>

#include "core/text.hpp"

namespace wattle::platform {

Service::Service() {
  std::uint64_t microseconds = 0;
  if (sd_watchdog_enabled(0, &microseconds) <= 0) return;
  feeding_period_ = std::chrono::microseconds(microseconds) / 3;
  feeding_due_ = {};
}

void Service::ready() { sd_notify(0, "READY=1"); }

// A unit of Type=notify-reload needs the time.
void Service::reloading() {
  const auto since_boot = std::chrono::steady_clock::now().time_since_epoch();
  sd_notify(0,
            fmt::format("RELOADING=1\nMONOTONIC_USEC={}", since_boot / std::chrono::microseconds(1)).c_str());
}

void Service::stopping() { sd_notify(0, "STOPPING=1"); }

void Service::show(std::string status) {
  if (status == status_) return;
  status_ = std::move(status);
  sd_notify(0, ("STATUS=" + printable(status_)).c_str());
}

Time Service::feed_watchdog(Time now) {
  if (now >= feeding_due_) {
    sd_notify(0, "WATCHDOG=1");
    feeding_due_ = now + feeding_period_;
  }
  return feeding_due_;
}

}  // namespace wattle::platform
