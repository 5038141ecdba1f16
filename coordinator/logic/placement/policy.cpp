#include "coordinator/logic/placement/policy.hpp"

#include <fmt/core.h>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/named.hpp"
#include "coordinator/logic/odts/placement.hpp"
#include "coordinator/logic/placement/baselines.hpp"
#include "coordinator/logic/placement/elastic.hpp"
#include "coordinator/logic/placement/evolved.hpp"
#include "coordinator/logic/placement/gnn.hpp"
#include "coordinator/logic/placement/round_robin.hpp"
#include "coordinator/logic/placement/unreal.hpp"
#include "coordinator/logic/planner/placement.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::array policies{
    named<PlacementPolicy, PlannerPlacement>("planner"),
    named<PlacementPolicy, ElasticPlacement>("elastic"),
    named<PlacementPolicy, Scored<FirstFit>>("first-fit"),
    named<PlacementPolicy, Scored<BestFit>>("best-fit"),
    named<PlacementPolicy, Scored<Balance>>("balance"),
    named<PlacementPolicy, Scored<TwoSided>>("two-sided"),
    named<PlacementPolicy, Scored<LeastUsed>>("spread"),
    named<PlacementPolicy, Scored<MostUsed>>("pack"),
    named<PlacementPolicy, RoundRobinPlacement>("round-robin"),
    named<PlacementPolicy, Scored<LeastDifference>>("sub"),
    named<PlacementPolicy, Scored<LeastSum>>("sum"),
    named<PlacementPolicy, Scored<AtRandom>>("random"),
    named<PlacementPolicy, OdtsPlacement>("odts"),
    named<PlacementPolicy, EvolvedPlacement>("evolved"),
    named<PlacementPolicy, GnnPlacement>("gnn"),
    named<PlacementPolicy, GnnAwarePlacement>("gnn-aware"),
    named<PlacementPolicy, GnnPackingPlacement>("gnn-packing"),
    named<PlacementPolicy, UnrealPlacement>("unreal"),
};

std::string moment(Time time) { return to_text(Time(std::chrono::floor<std::chrono::seconds>(time))); }

}  // namespace

const models::Library& PlacementView::models() const {
  static const models::Library shipped;
  return cluster != nullptr ? cluster->models : shipped;
}

std::vector<std::string_view> placement_policy_names() { return names_of(policies); }

std::unique_ptr<PlacementPolicy> make_placement_policy(std::string_view name) {
  return make_named(policies, name);
}

std::string describe(const PlacementReason& reason) {
  using Kind = PlacementReason::Kind;
  switch (reason.kind) {
    case Kind::best_balance:
      return fmt::format("best balance of memory to CPU ({:.2f}), filling hosts to {}%", reason.balance,
                         reason.threshold_percent);
    case Kind::best_score: return std::string(reason.merit);
    case Kind::needs_another_host: return "no host that is on has room for it";
    case Kind::spread: return "its linked tasks fit no single host";
    case Kind::waits_a_slot:
      return fmt::format("it fits no single host, so it waits one slot ({})", reason.misfits.describe());
    case Kind::no_room: return fmt::format("no room ({}){}", reason.misfits.describe(), reason.detail);
    case Kind::proposal_refused:
      return fmt::format("the placement policy's choice was refused ({})", reason.misfits.describe());
    case Kind::hosts_unheard: return "the coordinator has just started, and waits for its hosts to report";
    case Kind::retry_pause: return "it pauses before its next try";
    case Kind::cannot_wait: return "waiting for a host to boot would make it late";
    case Kind::spends_slack:
      return fmt::format("it waits for room on the hosts that stay on anyway, until {} at the latest ({})",
                         moment(reason.until), reason.merit);
    case Kind::better_hours:
      return fmt::format("it waits until {}, when {}", moment(reason.until), reason.merit);
    case Kind::awaits_first_run:
      return fmt::format(
          "it waits for the cluster's first run to show how tasks speed up, until {} at the latest",
          moment(reason.until));
    case Kind::links_full: return "its traffic would overload a link of placement.links";
    case Kind::host_booting: return "its host is being switched on";
    case Kind::capped: return "it waits under " + reason.detail;
  }
  return {};
}

}  // namespace wattle::coordinator
