#include "coordinator/logic/placement/scored.hpp"

#include <algorithm>

#include "coordinator/logic/placement/curves.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;
using Score = std::function<double(const Candidate&)>;

bool has_room_in_all(std::span<const Host> hosts, const Unit& unit) {
  RoomInAll room;
  for (const Host& host : hosts)
    if (host.availability() != Availability::closed) room.add(host.allowance() - host.load());
  return room.holds(unit);
}

// A slot, unless that would leave too little time to boot a host.
Time end_of_wait(const PlacementView& view) {
  Time end = view.first_offered + view.settings.slot;
  if (view.latest_start == never || view.now >= end) return end;
  for (const Host& host : view.hosts) {
    if (host.availability() == Availability::asleep)
      end = std::min(end, view.latest_start - (ready_at(host, view.settings, view.now) - view.now));
  }
  return std::min(end, view.latest_start);
}

std::vector<HostId> spread_out(const PlacementView& view, const Unit& unit, int threshold_percent,
                               const Score& score) {
  if (!has_room_in_all(view.hosts, unit)) return {};
  std::vector<HostId> hosts = Spread::place_all(view.hosts, unit, false, [&](const Spread& spread) {
    Ranking ranking;
    for (const Host& host : view.hosts) {
      if (!host.record.facts) continue;
      const Candidate candidate{view,   host, host.allowance(), spread.need(host), spread.load_with(host),
                                &spread};
      if (!candidate.load.fits_in(candidate.capacity)) continue;
      if (is_past_threshold(host, candidate.load, threshold_percent)) continue;
      const double points = score(candidate);
      if (!ranking.could_win(points)) continue;
      ranking.consider(candidate, points, spread.uses(host), [&] { return !spread.misfit(host); });
    }
    return ranking.best();
  });
  if (!hosts.empty()) return hosts;
  return pack_as_accepted(view.hosts, unit);
}

}  // namespace

double Candidate::power_score() const {
  return view.curves ? coordinator::power_score(*host.record.facts, *view.curves, need, load) : 0;
}

std::vector<Candidate> candidates_for(const PlacementView& view, const Unit& unit) {
  std::vector<Candidate> candidates;
  for (const Availability tier : {Availability::awake, Availability::booting}) {
    for (const Host& host : view.hosts) {
      const Candidate candidate{view, host, host.allowance(), unit.total, host.load() + unit.total};
      if (candidate.load.fits_in(candidate.capacity) && host.availability() == tier &&
          !misfit_whole(view.hosts, host, unit))
        candidates.push_back(candidate);
    }
    if (!candidates.empty()) break;
  }
  return candidates;
}

Proposal wait_or_spread(const PlacementView& view, const Unit& unit, PlacementReason reason,
                        const Score& score) {
  const auto because = [&](Kind kind) {
    reason.kind = kind;
    return reason;
  };
  const Time waited = end_of_wait(view);
  if (view.now < waited) {
    const auto could_hold = [&](const Host& host) { return unit.total.fits_in(host.capacity()); };
    return {.reason = because(Kind::waits_a_slot),
            .offer_again = waited,
            .room_matters = std::any_of(view.hosts.begin(), view.hosts.end(), could_hold)};
  }
  if (unit.tasks.size() > 1) {
    if (auto hosts = spread_out(view, unit, reason.threshold_percent, score); !hosts.empty())
      return {.hosts = std::move(hosts), .reason = because(Kind::spread)};
  }
  return {.reason = because(Kind::no_room)};
}

}  // namespace wattle::coordinator
