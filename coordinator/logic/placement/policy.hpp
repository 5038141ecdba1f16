#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/logic/placement/fit.hpp"
#include "coordinator/logic/placement/pull.hpp"
#include "coordinator/logic/settings.hpp"
#include "core/random.hpp"
#include "models/library.hpp"

namespace wattle::models {
struct OdtsLessons;
}

namespace wattle::coordinator {

/// Why a unit went where it did, or why it waits. The log, `wattle explain` and tests all read this.
struct PlacementReason {
  enum class Kind {
    best_balance,
    best_score,
    needs_another_host,
    spread,
    waits_a_slot,
    no_room,
    proposal_refused,  ///< The policy's answer did not pass `check_proposal`.
    hosts_unheard,
    retry_pause,
    host_booting,
    cannot_wait,
    spends_slack,
    better_hours,
    awaits_first_run,
    links_full,
    capped,
  };

  Kind kind = Kind::hosts_unheard;
  Misfits misfits;  ///< The scheduler counts these, when someone asks.
  int threshold_percent = 100;
  double balance = 0;
  std::string_view merit;  ///< Static text: what the best score means.
  Time until;              ///< The end of a wait that the planner has chosen.
  std::string detail;      ///< The scheduler adds it, when someone asks.
};

std::string describe(const PlacementReason& reason);

inline PlacementReason by_score(std::string_view merit) {
  return {.kind = PlacementReason::Kind::best_score, .merit = merit};
}

struct PlacementView {
  std::span<const Host> hosts;
  const Settings& settings;
  Time now;
  Time first_offered;  ///< When this unit was first put to the policy.
  Random& random;
  std::optional<EnergyScope> curves;  ///< Those that hosts may be compared by, once any has been fitted.
  Pull pull;
  /// As in haste.hpp, but `never` once it has passed: only more cores can then keep the deadline.
  Time latest_start = never;
  const Cluster* cluster = nullptr;
  TaskId first;  ///< Names the unit for as long as it waits.
  models::OdtsLessons* lessons = nullptr;
  bool contested = false;  ///< Other users, or other priorities, have units waiting too.

  /// The cluster's, or without one the shipped ones.
  [[nodiscard]] const models::Library& models() const;
};

struct Proposal {
  std::vector<HostId> hosts;  ///< One for each task, or none if the unit waits. An asleep host is woken.
  PlacementReason reason;
  /// A waiting unit is offered again then, and whenever room changes. With `never` the policy says that
  /// there is no room for this size, and a job that asks for it is rejected.
  Time offer_again = never;
  bool room_matters = true;  ///< If not, it is left alone until `offer_again`.
  /// While its hosts boot, the unit takes any room that comes free on one that is on.
  bool hurries = false;
  Time rank;  ///< Of the units of one size that wait for room, the earliest gets it.
};

class PlacementPolicy {
 public:
  virtual ~PlacementPolicy() = default;

  virtual Proposal place(const PlacementView& view, const Unit& unit) = 0;
  /// Whether it needs the view's `curves`, which take a pass over all hosts for each unit.
  [[nodiscard]] virtual bool reads_curves() const { return true; }
  /// Called for each host that a proposal of this policy switches on.
  virtual void on_wake(const PlacementView& /*view*/) {}

  // For a policy that keeps waiting units in an order of its own. A unit stays where it is in memory until
  // it is placed, rejected or withdrawn.

  /// Takes a new answer for a waiting unit. True if the unit has then left the queue.
  using Revise = std::function<bool(TaskId first, const Proposal&)>;
  struct Round {
    Time again = never;
    Cores held_back;  ///< As in `Cluster`.
  };
  /// Called after each change to the room or the queue.
  virtual Round call_up(const Cluster& /*cluster*/, Time /*now*/, const Revise& /*revise*/) { return {}; }
  virtual void on_withdrawn(TaskId /*first*/) {}
};

std::vector<std::string_view> placement_policy_names();
/// `name` is one of those.
std::unique_ptr<PlacementPolicy> make_placement_policy(std::string_view name);

}  // namespace wattle::coordinator
