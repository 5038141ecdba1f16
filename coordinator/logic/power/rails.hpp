#pragma once

// The one place that decides whether a host may be asked to shut down, whatever a policy or an operator
// wants.

#include <optional>
#include <string>

#include "coordinator/logic/power/policy.hpp"

namespace wattle::coordinator {

struct StaysOn {
  enum class Why {
    // Its work, and whether we can know of it.
    not_reporting,
    runs_tasks,
    runs_strays,
    handing_over_results,
    // What it takes to be switched at all.
    runs_coordinator,
    no_shutdown_method,
    no_switch,
    no_consent,
    not_proven,
    // The operator, the policy and the rails.
    held_on,
    queue_held,
    policy,
    cannot_sleep,
    idle_too_briefly,
    on_too_briefly,
    too_many_cycles,
    objected,
  };

  Why why = Why::not_reporting;
  Time until = never;  ///< If time alone lifts it.
};

struct RailsView {
  const Settings& settings;
  const IdlePolicy& policy;
  std::string_view own_kernel_boot;  ///< Of the coordinator's machine.
  bool queue_held = false;
  Time now;
};

/// What it is doing that would be lost.
std::optional<StaysOn> busy(const Host& host);
/// What it lacks to be switched off at all. A power test needs all of this but the proof.
std::optional<StaysOn> unequipped(const Host& host, std::string_view own_kernel_boot);
/// Why now is not the time. An operator's own request passes the policy and the rails on wear.
std::optional<StaysOn> untimely(const Host& host, const RailsView& view);

/// The first of those three, or nothing if the host may go.
std::optional<StaysOn> why_on(const Host& host, const RailsView& view);

/// With the cure, where the operator has one.
std::string describe(const StaysOn& reason, const Host& host, Time now);

}  // namespace wattle::coordinator
