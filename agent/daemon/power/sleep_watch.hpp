#pragma once

#include "core/units.hpp"

namespace wattle::agent {

/// How long the machine has been suspended since it booted.
Duration time_asleep();

/// Tells whether a suspend has happened. What was called to start it cannot: `systemctl suspend` and logind
/// answer before the host sleeps, and also if it never does.
class SleepWatch {
 public:
  enum class Verdict { undecided, resumed, never_slept };

  /// How often `look` is due until the verdict.
  static constexpr Duration period = 250ms;

  /// `asleep` is `time_asleep()`, and `now` counts that time too. A site's command `may_freeze` the agent in
  /// a way that the kernel does not count as sleep, as through a hypervisor.
  SleepWatch(Time now, Duration asleep, Duration timeout, bool may_freeze)
      : awake_(now - asleep),
        asleep_(asleep),
        deadline_(awake_ + timeout),
        timeout_(timeout),
        may_freeze_(may_freeze) {}

  /// The call that was to suspend the host has ended.
  void on_returned() { returned_ = true; }
  /// `never_slept` comes once. The watch goes on after it, since the host may yet sleep.
  Verdict look(Time now, Duration asleep);
  /// For a suspend that was refused.
  void give_up() { expected_ = false; }

  [[nodiscard]] bool has_slept() const { return slept_; }
  [[nodiscard]] bool is_expected() const { return expected_; }

 private:
  Time awake_;  ///< At the last look. Like `deadline_`, it is on a clock that stands while the host sleeps.
  Duration asleep_;
  Time deadline_;
  Duration timeout_;
  bool may_freeze_;
  bool expected_ = true;
  bool returned_ = false;
  bool slept_ = false;
};

}  // namespace wattle::agent
