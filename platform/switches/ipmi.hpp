#pragma once

#include "core/error.hpp"
#include "core/host.hpp"

namespace wattle::platform {

/// Checks what an operator typed, and that the password file can be read. It sends nothing.
Result<> validate(const IpmiSwitch& bmc);

/// A BMC on the LAN, through `ipmitool`. Nothing here can cut power. Calls block, and BMCs have few
/// sessions, so make them on a worker, one at a time for each BMC.
class Bmc {
 public:
  /// `deadline` bounds each run of `ipmitool`.
  explicit Bmc(IpmiSwitch settings, Duration deadline = 20s)
      : settings_(std::move(settings)), deadline_(deadline) {}

  Result<bool> is_on();
  /// Success means accepted, not done.
  Result<> power_on();

  /// The suite that last worked, or 0. It is tried first from then on.
  [[nodiscard]] int cipher_suite() const { return working_suite_; }
  [[nodiscard]] const IpmiSwitch& settings() const { return settings_; }

 private:
  Result<std::string> chassis_power(const char* verb);

  IpmiSwitch settings_;
  Duration deadline_;
  int working_suite_ = 0;
};

}  // namespace wattle::platform
