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

}  // namespace wattle::platform
