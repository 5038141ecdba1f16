#include "sim/exec/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/logic/placement/scored.hpp"

namespace wattle::sim::exec {
namespace {

using namespace coordinator;

/// Each refused unit is offered again slot after slot, so a program that is always wrong would go on for
/// hours.
constexpr std::uint64_t most_idle_refusals = 1'000;

const PlacementReason chosen{.kind = PlacementReason::Kind::best_score,
                             .merit = "the placement program chose it"};
const PlacementReason declined{.kind = PlacementReason::Kind::best_score,
                               .merit = "the placement program gave it no host"};

/// Awake ones first, then booting, then asleep.
std::vector<HostId> hosts_that_fit(const PlacementView& view, const Unit& unit) {
  std::vector<HostId> fits;
  for (const Host& host : view.hosts)
    if (!misfit_whole(view.hosts, host, unit)) fits.push_back(host.id());
  std::ranges::stable_sort(fits, {}, [&](HostId id) { return view.hosts[number(id)].availability(); });
  return fits;
}

/// First fit, task by task, as the built-in policies do once a unit has waited its slot.
std::vector<HostId> first_fit_spread(const PlacementView& view, const Unit& unit) {
  PlacementView waited = view;
  waited.first_offered = view.now - view.settings.slot;
  return wait_or_spread(waited, unit, {}, [](const Candidate& /*host*/) { return 0.0; }).hosts;
}

/// Empty if there is nothing against it. The scheduler checks again, and has the last word.
std::string objection(const PlacementView& view, const Unit& unit, std::span<const HostId> hosts) {
  const auto misfit = check_proposal(view.hosts, unit, hosts);
  if (!misfit) return {};
  if (hosts.size() != unit.tasks.size())
    return fmt::format("it must name one host for each task, and the unit has {}", unit.tasks.size());
  if (number(std::ranges::max(hosts)) >= view.hosts.size())
    return fmt::format("the hosts' ids run from 0 to {}", view.hosts.size() - 1);
  Misfits misfits;
  misfits.count(*misfit);
  return misfits.describe();
}

}  // namespace

Proposal OutsidePlacement::place(const PlacementView& view, const Unit& unit) {
  if (!program_->health()) return {.reason = declined};
  Offer offer{.changed = changed_hosts(view.hosts), .fits = hosts_that_fit(view, unit)};
  if (offer.fits.empty()) offer.spread = first_fit_spread(view, unit);
  auto placing = program_->ask(place_request(view, unit, offer),
                               [&](std::string_view line) { return read_placing(line, unit.tasks.size()); });
  if (!placing) return {.reason = declined};

  if (placing->hosts.empty()) {
    return {.reason = declined, .offer_again = placing->retry_in ? view.now + *placing->retry_in : never};
  }
  if (const std::string why = objection(view, unit, placing->hosts); why.empty()) {
    idle_refusals_ = 0;
  } else {
    note_refusal(view, why);
  }
  return {.hosts = std::move(placing->hosts), .reason = chosen};
}

std::vector<const Host*> OutsidePlacement::changed_hosts(std::span<const Host> hosts) {
  told_.resize(hosts.size());
  std::vector<const Host*> changed;
  for (const Host& host : hosts) {
    if (!host.record.facts) continue;
    const Told state{host.availability(), host.load(), host.tasks.size()};
    if (std::exchange(told_[number(host.id())], state) != state) changed.push_back(&host);
  }
  return changed;
}

void OutsidePlacement::note_refusal(const PlacementView& view, std::string_view why) {
  program_->count_refusal("refused, and those tasks had to wait", why);
  if (!std::ranges::all_of(view.hosts, &Host::empty) || ++idle_refusals_ < most_idle_refusals) return;
  program_->fail_on_answer(
      fmt::format("{}, and {} answers in a row were refused on an empty cluster", why, most_idle_refusals));
}

}  // namespace wattle::sim::exec
