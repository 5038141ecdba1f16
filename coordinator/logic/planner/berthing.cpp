#include "coordinator/logic/planner/berthing.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace wattle::coordinator {
namespace {

// Traffic that stays on a host makes it look cheaper by up to this share.
constexpr double pull_discount = 0.5;
// A task rides on a draining host only if it could run this many times as long without holding it up.
constexpr double overrun_allowed = 2;
// A wide task wakes a host if it ends this much sooner there.
constexpr Duration worth_a_boot = 2min;
// Linked tasks that are apart are also harder to move later.
constexpr double link_weight = 3;

/// A whole unit, or one task of it.
struct Load {
  Resources need;
  CoreSeconds work;
  Duration lasts{};
};

/// What the unit's earlier tasks add to a host.
struct Added {
  CoreSeconds work;
  Time end;
};

/// Compared in this order.
struct Cost {
  int tier = std::numeric_limits<int>::max();
  double amount = 0;

  auto operator<=>(const Cost&) const = default;
};

Cost cost_of_waking(const Berthing& asked, const Berth& berth, const Load& load) {
  const bool has_deadline = asked.ticket.unit->deadline.has_value();
  // Only a deadline is worth GPUs that idle.
  const int for_gpus = !wastes_gpus(*berth.host, load.need) ? 0 : has_deadline ? 1 : 3;
  // `end` is when it could be up. No saving is worth being late for.
  const Time soon_enough =
      std::max(asked.ticket.latest, asked.now + berth.host->boot_time().value_or(Duration{}));
  const double wait = to_seconds(berth.end - asked.now);
  if (berth.end > soon_enough) return {4 + for_gpus, wait};
  const double haste = has_deadline && asked.now >= asked.ticket.latest ? 1 + wait / 600 : 1;
  return {2 + for_gpus, price_if_woken(berth, asked.outlook) * haste};
}

std::optional<Cost> cost_on(const Berthing& asked, const Berth& berth, const Load& load, const Added* added,
                            double pull) {
  const bool wakes = berth.availability == Availability::asleep && added == nullptr && !berth.open;
  if (wakes && !asked.ticket.wide) return cost_of_waking(asked, berth, load);
  const Time end = std::max(berth.end, added != nullptr ? added->end : at_once);
  const bool drains = !berth.open && berth.availability != Availability::asleep;
  const Duration guarded = drains ? from_seconds(to_seconds(load.lasts) * overrun_allowed) : load.lasts;
  const Duration beyond = std::max(asked.now + guarded - end, Duration::zero());
  if (drains && asked.spares_draining && beyond > Duration::zero()) return std::nullopt;

  // Wide tasks hold their memory for as long as they share a host, so each goes where it would end first.
  if (asked.ticket.wide) {
    const CoreSeconds ahead = (added != nullptr ? added->work : CoreSeconds{}) + load.work;
    const double waking = wakes ? to_seconds(worth_a_boot) : 0;
    return Cost{
        wakes && wastes_gpus(*berth.host, load.need) ? 3 : 0,
        (to_seconds(berth.end - asked.now) + waking + ahead.value / core_count(berth.cores)) * berth.price};
  }
  const int tier = berth.availability == Availability::awake ? 0 : 1;
  const Resources present = berth.host->load();
  const Watts link = berth.draw({.bandwidth = load.need.bandwidth * 2}) - berth.curve->idle;
  Joules cost = link * load.lasts * link_weight;
  if (drains) {
    cost += (berth.draw(present + load.need) - berth.draw(present)) * load.lasts + berth.curve->idle * beyond;
  } else {
    cost += Joules{berth.price * load.work.value};
    if (!berth.stays_on) cost += berth.curve->idle * beyond * outlasting_weight;
  }
  return Cost{tier, cost.value * (1 - pull_discount * pull)};
}

std::vector<HostId> whole(const Berthing& asked, std::span<Berth* const> berths) {
  const Ticket& ticket = asked.ticket;
  const Unit& unit = *ticket.unit;
  const Load load{unit.total, ticket.work, ticket.lasts};
  const Host* best = nullptr;
  Cost least;
  for (const Berth* berth : berths) {
    const Host& host = *berth->host;
    if (!(host.load() + unit.total).fits_in(host.capacity())) continue;
    const std::optional<Cost> cost = cost_on(asked, *berth, load, nullptr, asked.pull.towards(host.id()));
    if (!cost || !(*cost < least) || misfit_whole(asked.cluster.hosts, host, unit)) continue;
    best = &host;
    least = *cost;
  }
  return best != nullptr ? std::vector(unit.tasks.size(), best->id()) : std::vector<HostId>{};
}

bool has_room_in_all(const Unit& unit, std::span<Berth* const> berths) {
  RoomInAll room;
  for (const Berth* berth : berths) room.add(berth->host->capacity() - berth->host->load());
  return room.holds(unit);
}

std::vector<HostId> spread_out(const Berthing& asked, std::span<Berth* const> berths) {
  const Unit& unit = *asked.ticket.unit;
  if (!has_room_in_all(unit, berths)) return {};
  std::map<HostId, Added> added;
  return Spread::place_all(asked.cluster.hosts, unit, false, [&](const Spread& spread) -> const Host* {
    const Ticket::Member& member = asked.ticket.members[spread.position()];
    const CoreSeconds work = member.width * member.lasts;
    const Host* best = nullptr;
    Cost least;
    for (const Berth* berth : berths) {
      const Host& host = *berth->host;
      if (!spread.load_with(host).fits_in(host.capacity())) continue;
      const std::optional<Cost> cost =
          cost_on(asked, *berth, {spread.need(host), work, member.lasts},
                  spread.uses(host) ? &added[host.id()] : nullptr,
                  asked.pull.towards(host.id(), spread.position(), spread.chosen()));
      if (!cost || !(*cost < least) || spread.misfit(host)) continue;
      best = &host;
      least = *cost;
    }
    if (best != nullptr) {
      Added& there = added[best->id()];
      there = {there.work + work, std::max(there.end, asked.now + member.lasts)};
    }
    return best;
  });
}

}  // namespace

double price_if_woken(const Berth& berth, Cores outlook) {
  if (outlook >= berth.cores) return berth.price;
  const Cores filled = std::max(outlook, core_step);
  const Watts all_cores = berth.draw({.cores = berth.cores}) - berth.curve->idle;
  const Watts memory =
      (Watts{berth.price * core_count(berth.cores)} - berth.curve->idle - all_cores) * (filled / berth.cores);
  return (berth.draw({.cores = filled}) + memory).value / core_count(filled);
}

std::vector<HostId> Berthing::among(std::span<Berth* const> berths) const {
  if (ticket.members.size() == 1) return whole(*this, berths);
  const auto ways = ticket.wide ? std::array{spread_out, whole} : std::array{whole, spread_out};
  std::vector<HostId> hosts = ways[0](*this, berths);
  return hosts.empty() ? ways[1](*this, berths) : hosts;
}

}  // namespace wattle::coordinator
