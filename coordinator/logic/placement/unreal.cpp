#include "coordinator/logic/placement/unreal.hpp"

#include <algorithm>

#include "coordinator/logic/placement/baselines.hpp"
#include "coordinator/logic/placement/curves.hpp"
#include "coordinator/logic/placement/link_loads.hpp"
#include "models/unreal.hpp"

namespace wattle::coordinator {
namespace {

using models::Prospect;
using Kind = PlacementReason::Kind;

/// What the network knows as a mean link's. Two hosts that no listed link joins are taken to have it.
constexpr Duration usual_delay = 3ms;
/// Training knew prices within this of the mean.
constexpr double price_spread = 0.5;

double watts_per_core(const Host& host) {
  return whole_host_curve(*host.record.facts).at(1).value /
         core_count(std::max(host.capacity().cores, core_step));
}

/// Turns the cluster's amounts into the network's.
class Scales {
 public:
  Scales(std::span<const Host> hosts, const Unit& unit) {
    double open = 0;
    for (const Host& host : hosts) {
      if (host.availability() == Availability::closed) continue;
      const Resources capacity = host.allowance();
      largest_ = {std::max(largest_.cores, capacity.cores), std::max(largest_.memory, capacity.memory),
                  std::max(largest_.bandwidth, capacity.bandwidth)};
      mean_price_ += (watts_per_core(host) - mean_price_) / ++open;
    }
    double pairs = 0;
    for (const UnitTask& task : unit.tasks)
      for (const Peer& peer : task.peers)
        mean_traffic_ += (static_cast<double>(peer.traffic.value) - mean_traffic_) / ++pairs;
  }

  [[nodiscard]] std::array<float, 3> shares(const Resources& amount) const {
    const auto share = [](auto part, auto whole) {
      return static_cast<float>(std::clamp(part / whole, 0.0, 1.0));
    };
    return {share(amount.cores, largest_.cores), share(amount.memory, largest_.memory),
            share(amount.bandwidth, largest_.bandwidth)};
  }
  [[nodiscard]] float price(const Host& host) const {
    const double ratio = mean_price_ > 0 ? watts_per_core(host) / mean_price_ : 1;
    return static_cast<float>(std::clamp(ratio, 1 - price_spread, 1 + price_spread));
  }
  [[nodiscard]] float traffic(BitsPerSecond rate) const {
    return static_cast<float>(mean_traffic_ > 0 ? static_cast<double>(rate.value) / mean_traffic_ / 10 : 0.1);
  }

 private:
  Resources largest_{Cores{1}, Bytes{1}, BitsPerSecond{1}};
  double mean_price_ = 0;
  double mean_traffic_ = 0;
};

/// Adds the traffic between the task and those of its peers that have hosts. Returns the least room that this
/// leaves on any link.
double connect(LinkLoads& links, const UnitTask& task, HostId host,
               std::span<const std::optional<HostId>> chosen) {
  double room = 1;
  for (const Peer& peer : task.peers) {
    const NetworkLink* link = chosen[peer.task] ? links.between(host, *chosen[peer.task]) : nullptr;
    if (link == nullptr) continue;
    links.add(host, *chosen[peer.task], peer.traffic);
    room = std::min(room, links.room_on(*link));
  }
  return room;
}

bool fits_links(LinkLoads links, const Unit& unit, std::span<const HostId> hosts) {
  std::vector<std::optional<HostId>> chosen(hosts.size());
  for (std::size_t position = 0; position < hosts.size(); ++position) {
    if (connect(links, unit.tasks[position], hosts[position], chosen) < 0) return false;
    chosen[position] = hosts[position];
  }
  return true;
}

class Actor {
 public:
  Actor(const PlacementView& view, const Unit& unit, const LinkLoads& links)
      : view_(view), unit_(unit), scales_(view.hosts, unit), links_before_(links), links_(links) {}

  const Host* choose(const Spread& spread) {
    const Resources left = still_to_place(spread);
    if (left == unit_.total) links_ = links_before_;
    std::vector<Candidate> candidates;
    std::vector<Prospect> prospects;
    for (const Host& host : view_.hosts) {
      if (spread.misfit(host)) continue;
      const Prospect prospect = prospect_of(host, spread, left);
      if (prospect.link_room < 0) continue;
      candidates.push_back(
          {view_, host, host.allowance(), spread.need(host), spread.load_with(host), &spread});
      // `Ranking` picks among hosts that are off by itself.
      if (is_scored(host, spread)) prospects.push_back(prospect);
    }
    models::UnrealNetwork::Output output;
    if (!prospects.empty()) output = view_.models().unreal().judge(prospects);
    Ranking ranking;
    std::size_t row = 0;
    for (const Candidate& candidate : candidates)
      ranking.consider(candidate, is_scored(candidate.host, spread) ? -output.logit(row++) : 0,
                       spread.uses(candidate.host), [] { return true; });
    const Host* best = ranking.best();
    if (best != nullptr) connect(links_, unit_.tasks[spread.position()], best->id(), spread.chosen());
    return best;
  }

 private:
  static bool is_scored(const Host& host, const Spread& spread) {
    return host.availability() != Availability::asleep || spread.uses(host);
  }

  [[nodiscard]] Resources still_to_place(const Spread& spread) const {
    Resources left;
    for (std::size_t position = 0; position < unit_.tasks.size(); ++position) {
      const TaskSpec& spec = *unit_.tasks[position].spec;
      if (!spread.chosen()[position]) left += {.cores = spec.cores, .memory = spec.memory};
    }
    return left;
  }

  [[nodiscard]] Prospect prospect_of(const Host& host, const Spread& spread, const Resources& left) const {
    const UnitTask& task = unit_.tasks[spread.position()];
    Prospect prospect{.free = scales_.shares(host.allowance() - spread.load_with(host) + spread.need(host)),
                      .need = scales_.shares({.cores = task.spec->cores, .memory = task.spec->memory}),
                      .group_left = scales_.shares(left),
                      .price = scales_.price(host)};
    for (const Peer& peer : task.peers) {
      const std::optional<HostId> other = spread.chosen()[peer.task];
      (!other               ? prospect.coming_traffic
       : other == host.id() ? prospect.kept_traffic
                            : prospect.split_traffic) += scales_.traffic(peer.traffic);
      if (!other || other == host.id()) continue;
      const NetworkLink* link = links_.between(host.id(), *other);
      prospect.delay += static_cast<float>(to_seconds(link != nullptr ? link->delay : usual_delay) /
                                           to_seconds(usual_delay) / 10);
    }
    if (!view_.settings.links.empty()) {
      LinkLoads trial = links_;
      prospect.link_room = static_cast<float>(connect(trial, task, host.id(), spread.chosen()));
    }
    return prospect;
  }

  const PlacementView& view_;
  const Unit& unit_;
  Scales scales_;
  const LinkLoads& links_before_;
  LinkLoads links_;
};

}  // namespace

Proposal UnrealPlacement::place(const PlacementView& view, const Unit& unit) {
  const LinkLoads links(view);
  Actor actor(view, unit, links);
  Proposal proposal{.hosts = Spread::place_all(view.hosts, unit, false,
                                               [&](const Spread& spread) { return actor.choose(spread); }),
                    .reason = by_score("the least cost and delay, by the UNREAL-CP network")};
  if (!proposal.hosts.empty()) {
    if (view.hosts[number(proposal.hosts[0])].availability() == Availability::asleep)
      proposal.reason.kind = Kind::needs_another_host;
    return proposal;
  }
  // One container at a time can miss a fit that there is.
  proposal = Scored<BestFit>().place(view, unit);
  if (fits_links(links, unit, proposal.hosts)) return proposal;
  return {.reason = {.kind = Kind::links_full}};
}

}  // namespace wattle::coordinator
