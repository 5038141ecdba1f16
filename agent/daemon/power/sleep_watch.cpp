#include "agent/daemon/power/sleep_watch.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

namespace wattle::agent {
namespace {

// More than lies between the readings of two clocks.
constexpr Duration shortest_sleep = 500ms;
// Far more than lies between two looks.
constexpr Duration shortest_freeze = 1500ms;
// For the command to bring the host's devices back.
constexpr Duration longest_resume = 20s;

Duration read(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1000);
}

}  // namespace

Duration time_asleep() {
  // In this order, a delay between the two can only make it less.
  const Duration since_boot = read(CLOCK_BOOTTIME);
  return since_boot - read(CLOCK_MONOTONIC);
}

SleepWatch::Verdict SleepWatch::look(Time now, Duration asleep) {
  const Time awake = now - asleep;
  const bool frozen = awake - std::exchange(awake_, awake) >= shortest_freeze && expected_ && may_freeze_;
  if (!slept_ && (frozen || asleep - asleep_ >= shortest_sleep)) {
    slept_ = true;
    deadline_ = awake + std::min(timeout_, longest_resume);
  }
  if (slept_) return returned_ || awake >= deadline_ ? Verdict::resumed : Verdict::undecided;
  return awake >= deadline_ && std::exchange(expected_, false) ? Verdict::never_slept : Verdict::undecided;
}

}  // namespace wattle::agent
