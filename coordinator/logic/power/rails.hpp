#pragma once

// The one place that decides whether a host may be asked to shut down, whatever a policy or an operator
// wants.

#include <optional>
#include <string>

#include "coordinator/logic/cluster.hpp"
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
    cannot_sleep,
    not_proven,
    sleep_not_proven,
    // The operator, the policy and the rails.
    panic,
    advice_mode,
    held_on,
    reserved,
    not_ready,
    queue_held,
    policy,
    outside_hours,
    idle_too_briefly,
    may_be_needed,
    on_too_briefly,
    too_many_cycles,
    objected,
    // What other hosts need of it.
    spare,
    last_relay,
  };

  Why why = Why::not_reporting;
  Time until = never;              ///< If time alone lifts it.
  const Host* stranded = nullptr;  ///< For `last_relay`.
};

struct RailsView {
  const Cluster& cluster;
  const IdlePolicy& policy;
  const std::set<HostId>& spares;  ///< The empty hosts that take work, or soon will.
  bool queue_held = false;
  Time now;
};

/// Whether it would be suspended, and not switched off.
bool would_sleep(const Host& host, const IdlePolicy& policy);
/// Whether its going off is an operator's own request, which passes the policy and the rails on wear.
bool is_wanted_off(const Host& host);
/// Whether `power.off_hours` lets it be off, and until when. It must be up again when they end.
Hours::Stretch off_hours_for(const Cluster& cluster, const Host& host, Time now);

/// What it is doing that would be lost.
std::optional<StaysOn> busy(const Host& host);
/// What it lacks to be switched off at all. A power test needs all of this but the proof.
std::optional<StaysOn> unequipped(const Cluster& cluster, const Host& host, bool to_sleep);
/// Why now is not the time.
std::optional<StaysOn> untimely(const Host& host, const RailsView& view);
/// Why wattle may only say that it would switch it off.
std::optional<StaysOn> only_advised(const Host& host, const RailsView& view);
/// For a host that agreed to go off and still runs: whether no one has forbidden that since.
bool may_ask_again(const Cluster& cluster, const Host& host);

/// The most telling of those, or nothing if the host may go.
std::optional<StaysOn> why_on(const Host& host, const RailsView& view);

/// With the cure, where the operator has one.
std::string describe(const StaysOn& reason, const Host& host, Time now);

}  // namespace wattle::coordinator
