#pragma once

#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/effects.hpp"
#include "core/error.hpp"

namespace wattle::coordinator {

/// A request with an id that the host has not seen.
ShutdownRequest next_request(const Host& host, bool to_sleep, Time now);

/// One host's way round on → closing → stopping → off → waking → on, at one instant. It decides nothing
/// about when a host should go or come: that is the caller's.
class PowerCycle {
 public:
  PowerCycle(Cluster& cluster, Host& host, Time now)
      : cluster_(cluster), host_(host), power_(host.record.power), now_(now) {}

  /// Closes the host to new work, and asks its agent to shut it down or to suspend it.
  void close(std::string_view why, bool to_sleep);
  void wake(std::string_view why);
  /// Gives up on a shutdown that did not happen.
  void reopen();
  /// `nudged` counts the silent hosts that are to be switched on, so that they do not all boot at once.
  void on_panic(std::size_t& nudged);

  /// Call before the report is applied. False if it is a straggler from before the host went off.
  [[nodiscard]] bool on_report(const HostReport& report);
  void on_switch_read(const Result<bool>& is_on);
  void on_switched_on(const Result<>& result);

  /// Follows up a change of state that is under way. Returns when to look again.
  Time advance(std::vector<Effect>& effects);

 private:
  void enter(PowerState state);
  void ask();
  void on_new_boot();
  void on_answer(const HostReport& report);
  void go_off(bool verified);
  void book_time_off(Time until);
  void fault(std::string text);
  void fail_test(std::string_view why);
  void note_switch_error(const std::string& text);
  Time follow_shutdown(std::vector<Effect>& effects);
  Time follow_wake(std::vector<Effect>& effects);
  Time read_switch(std::vector<Effect>& effects);
  Time switch_on(std::vector<Effect>& effects);
  /// Whether a call to the switch may begin now, which it then must.
  bool begin_call();
  [[nodiscard]] Time next_call() const { return host_.switch_busy ? never : host_.switch_due; }
  [[nodiscard]] bool has_bmc() const { return reads_state(power_.power_switch); }

  Cluster& cluster_;
  Host& host_;
  PowerRecord& power_;
  Time now_;
};

}  // namespace wattle::coordinator
