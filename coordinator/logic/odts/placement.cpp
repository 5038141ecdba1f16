#include "coordinator/logic/odts/placement.hpp"

#include "coordinator/logic/odts/observation.hpp"
#include "coordinator/logic/placement/baselines.hpp"

namespace wattle::coordinator {
namespace {

/// Hosts that are off are alike to the network, so only the one that any policy would wake is an option.
const Host* host_to_wake(const PlacementView& view, const Unit& unit) {
  Ranking ranking;
  for (const Host& host : view.hosts) {
    if (host.availability() != Availability::asleep) continue;
    ranking.consider({view, host, host.allowance(), unit.total, host.load() + unit.total}, 0, false,
                     [&] { return !misfit_whole(view.hosts, host, unit); });
  }
  return ranking.best();
}

}  // namespace

Proposal OdtsPlacement::place(const PlacementView& view, const Unit& unit) {
  std::vector<const Host*> hosts;
  for (const Candidate& candidate : candidates_for(view, unit)) hosts.push_back(&candidate.host);
  if (const Host* asleep = host_to_wake(view, unit)) hosts.push_back(asleep);
  if (hosts.empty() || view.cluster == nullptr) return Scored<BestFit>().place(view, unit);

  const OdtsObservation seen(*view.cluster, view.now);
  std::vector<models::OdtsOption> options;
  options.reserve(hosts.size());
  for (const Host* host : hosts) options.push_back(seen.option(*host, host->load(), unit.total));
  const bool learns = view.settings.learns && view.lessons != nullptr;
  const OdtsChoice choice = choose(view.models().odts()->assignment, seen.state(unit.total), options,
                                   learns ? &view.random : nullptr);

  // Between two arrivals the power only falls, so the mean of its two ends stands for the gap's.
  const double gap = open_ ? (open_->at_start + seen.power()) / 2 : seen.power();
  if (open_ && learns) {
    open_->step.reward = static_cast<float>(open_->earlier_gap - gap);
    hand_in(open_->step, view.lessons->assignment);
  }
  open_ = Open{choice.step, gap, seen.power() + choice.step.chosen.added_power};

  Proposal proposal = all_on(*hosts[choice.option], unit,
                             choice.explores ? "ODTS explores the host to which it adds the least power"
                                             : "the highest value, by the ODTS network");
  if (hosts.size() == 1 && choice.step.chosen.wakes > 0)
    proposal.reason.kind = PlacementReason::Kind::needs_another_host;
  return proposal;
}

}  // namespace wattle::coordinator
