#pragma once

#include <vector>

#include "core/tariff.hpp"
#include "sim/fleet.hpp"
#include "sim/run_result.hpp"

namespace wattle::sim {

enum class HostState { working, idle, switching, asleep, off };

/// Adds up a fleet's energy, by state and over time.
class Ledger {
 public:
  /// All hosts begin off.
  Ledger(const Fleet& fleet, Tariffs tariffs);

  /// From `now` on, or from the end of its transition if that is later.
  void set(std::size_t host, HostState state, Watts power, Time now);
  /// The transition is charged in full, even if the run ends during it.
  void switch_to(std::size_t host, const Transition& transition, HostState state, Watts power, Time now);
  /// Fills in the span, the energy and its worth, the timeline and the resting power.
  void close(Time end, RunResult& result);

 private:
  struct Account {
    HostState state = HostState::off;
    Watts power;
    Time since;
  };

  void charge(Account& account, Time until);
  void halve_timeline();

  std::vector<Account> accounts_;
  Tariffs tariffs_;
  EnergyUse energy_;
  Worth worth_;
  Timeline timeline_{.step = 1s};  ///< Until `close`, its moments hold integrals over seconds, not means.
};

}  // namespace wattle::sim
