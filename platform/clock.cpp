#include "platform/clock.hpp"

#include <ctime>

namespace wattle::platform {
namespace {

Duration read(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

}  // namespace

Time now() {
  static const Time boot(read(CLOCK_REALTIME) - read(CLOCK_BOOTTIME));
  return boot + read(CLOCK_BOOTTIME);
}

Duration local_offset(Time time) {
  const auto set_since = std::chrono::round<std::chrono::seconds>(Time(read(CLOCK_REALTIME)) - now());
  const std::time_t moment = (time.time_since_epoch() + set_since) / 1s;
  std::tm local{};
  return set_since + std::chrono::seconds(localtime_r(&moment, &local) != nullptr ? local.tm_gmtoff : 0);
}

}  // namespace wattle::platform
