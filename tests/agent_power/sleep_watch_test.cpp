#include "agent/daemon/power/sleep_watch.hpp"

#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using agent::SleepWatch;
using enum SleepWatch::Verdict;

struct Suspending {
  // Returns the first verdict.
  SleepWatch::Verdict run_for(Duration span) {
    for (const Time end = now + span; now < end;)
      if (const auto verdict = watch.look(now += SleepWatch::period, asleep); verdict != undecided)
        return verdict;
    return undecided;
  }
  void sleep_for(Duration span) {
    now += span;
    asleep += span;
  }

  Time now{100h};
  Duration asleep = 9h;
  SleepWatch watch{now, asleep, 2min, true};
};

}  // namespace

TEST_CASE_FIXTURE(Suspending, "a call that returns before the host sleeps is no resume") {
  watch.on_returned();
  CHECK(run_for(10s) == undecided);
  CHECK(!watch.has_slept());
  sleep_for(8h);
  CHECK(run_for(SleepWatch::period) == resumed);
}

TEST_CASE_FIXTURE(Suspending, "a command gets some time to finish after the resume") {
  sleep_for(8h);
  CHECK(run_for(10s) == undecided);
  CHECK(watch.has_slept());
  CHECK(run_for(1min) == resumed);
}

TEST_CASE_FIXTURE(Suspending,
                  "a suspend that does not come is reported once, and still noticed if it is late") {
  watch.on_returned();
  CHECK(run_for(3min) == never_slept);
  now += 1min;
  CHECK(run_for(3min) == undecided);
  sleep_for(1min);
  CHECK(run_for(1s) == resumed);
}

TEST_CASE_FIXTURE(Suspending,
                  "a stall passes for sleep only where a site's command may have frozen the agent") {
  for (const bool may_freeze : {true, false}) {
    watch = SleepWatch(now, asleep, 2min, may_freeze);
    watch.on_returned();
    now += 5s;
    CHECK(run_for(1s) == (may_freeze ? resumed : undecided));
  }
}

}  // namespace wattle::test
