#include "coordinator/logic/users/lanes.hpp"

#include <algorithm>

#include "coordinator/logic/users/caps.hpp"

namespace wattle::coordinator {
namespace {

// When a cap binds, a lane's whole queue goes back among its capped units, so that must stay cheap.
constexpr std::size_t most_admitted = 1000;

using Turn = std::tuple<std::int32_t, double, std::uint32_t>;

Turn turn_of(const Cluster& cluster, LaneKey key, Time now) {
  return {-key.priority, cluster.accounts.standing(key.uid, cluster.measure(now)), key.uid};
}

/// One pass over the capped units. The first that a cap has no room for closes it to all behind, or a stream
/// of small ones would keep a large one out for ever.
class Gate {
 public:
  explicit Gate(const Cluster& cluster) : cluster_(cluster) {}

  /// What keeps the unit out, if anything does.
  std::optional<Capped> stops(const Owner& owner, const Holding& needs) {
    const std::vector<const Cap*> caps = caps_over(cluster_.caps, owner);
    for (const Cap* cap : caps) {
      Tally& tally = tally_of(*cap, owner);
      if (tally.closed) return Capped::cores;
      if (tally.closed_to_gpus && needs.resources.gpus > 0) return Capped::gpus;
      const std::optional<Capped> what =
          passed(*cap, held_under(cluster_, *cap, owner) + tally.admitted, needs);
      if (!what) continue;
      // One that a lowered cap shuts out for good must not hold up a whole group.
      if (!passed(*cap, {}, needs)) (what == Capped::gpus ? tally.closed_to_gpus : tally.closed) = true;
      return what;
    }
    for (const Cap* cap : caps) tally_of(*cap, owner).admitted = tally_of(*cap, owner).admitted + needs;
    return std::nullopt;
  }

 private:
  struct Tally {
    Holding admitted;
    bool closed = false;
    bool closed_to_gpus = false;
  };

  Tally& tally_of(const Cap& cap, const Owner& owner) {
    return tallies_[{&cap, cap.over == Cap::Over::group ? 0 : owner.uid}];
  }

  const Cluster& cluster_;
  std::map<std::pair<const Cap*, std::uint32_t>, Tally> tallies_;
};

bool admit_from(const Cluster& cluster, Lane& lane, Gate& gate) {
  auto& [plain, with_gpus] = lane.capped;
  bool any = false;
  for (bool gpus_may_pass = true; lane.queue.units().size() < most_admitted;) {
    const bool takes_gpus = gpus_may_pass && !with_gpus.empty() &&
                            (plain.empty() || with_gpus.begin()->first < plain.begin()->first);
    std::map<TaskId, Waiting>& units = takes_gpus ? with_gpus : plain;
    if (units.empty()) break;
    auto& [first, waiting] = *units.begin();
    const auto obstacle = gate.stops(cluster.find_job(first.job)->record.owner, holding_of(waiting.unit));
    if (obstacle && obstacle != Capped::gpus) break;
    if (obstacle) {
      gpus_may_pass = false;
      continue;
    }
    lane.queue.add(first, {.unit = std::move(waiting.unit), .not_before = waiting.not_before});
    units.erase(units.begin());
    any = true;
  }
  return any;
}

}  // namespace

void Lanes::add(const Cluster& cluster, TaskId first, Waiting waiting) {
  const Job& job = *cluster.find_job(first.job);
  remove(job, first);
  const auto has_capped = [](const Entry& entry) { return entry.second.has_capped(); };
  // It must not slip past those that wait at the same cap.
  if (!caps_over(cluster.caps, job.record.owner).empty() && std::ranges::any_of(lanes_, has_capped))
    return add_capped(job, first, std::move(waiting));
  lanes_[LaneKey::of(job)].queue.add(first, std::move(waiting));
}

void Lanes::add_capped(const Job& job, TaskId first, Waiting waiting) {
  waiting.reason = {.kind = PlacementReason::Kind::capped};
  auto& units = lanes_[LaneKey::of(job)].capped.at(waiting.unit.total.gpus > 0 ? 1 : 0);
  units.insert_or_assign(first, std::move(waiting));
}

void Lanes::remove(const Job& job, TaskId first) {
  const auto lane = lanes_.find(LaneKey::of(job));
  if (lane == lanes_.end()) return;
  lane->second.queue.remove(first);
  for (auto& units : lane->second.capped) units.erase(first);
}

const Waiting* Lanes::find(const Job& job, TaskId first) const {
  const auto entry = lanes_.find(LaneKey::of(job));
  if (entry == lanes_.end()) return nullptr;
  const Lane& lane = entry->second;
  for (const auto* units : {&lane.queue.units(), &lane.capped.front(), &lane.capped.back()})
    if (const auto found = units->find(first); found != units->end()) return &found->second;
  return nullptr;
}

bool Lanes::admit(const Cluster& cluster, Time now) {
  if (std::ranges::none_of(lanes_, [](const Entry& entry) { return entry.second.has_capped(); }))
    return false;
  Gate gate(cluster);
  bool any = false;
  for (const Entry* entry : in_order(cluster, now)) any |= admit_from(cluster, lanes_.at(entry->first), gate);
  return any;
}

void Lanes::offer(const Cluster& cluster, Time now, const Queue::FreedRoom& freed,
                  const Queue::Offer& offer) {
  if (lanes_.size() == 1) {
    for (Queue::Round round(lanes_.begin()->second.queue, now); round.advance(freed(), offer);) continue;
    return;
  }
  std::map<Turn, std::pair<LaneKey, Queue::Round>> rounds;
  for (auto& [key, lane] : lanes_)
    rounds.emplace(turn_of(cluster, key, now), std::pair(key, Queue::Round(lane.queue, now)));
  while (!rounds.empty()) {
    auto next = rounds.extract(rounds.begin());
    auto& [key, round] = next.mapped();
    if (!round.advance(freed(), offer)) continue;
    next.key() = turn_of(cluster, key, now);
    rounds.insert(std::move(next));
  }
}

bool Lanes::offer_one(const Job& job, TaskId first, const Queue::Offer& offer) {
  const auto lane = lanes_.find(LaneKey::of(job));
  return lane != lanes_.end() && lane->second.queue.offer_one(first, offer);
}

void Lanes::make_all_due() {
  for (Entry& entry : lanes_) entry.second.queue.make_all_due();
}

void Lanes::prune() {
  std::erase_if(lanes_, [](const Entry& entry) { return entry.second.empty(); });
}

Time Lanes::next_due() const {
  Time due = never;
  for (const Entry& entry : lanes_) due = std::min(due, entry.second.queue.next_due());
  return due;
}

std::vector<const Lanes::Entry*> Lanes::in_order(const Cluster& cluster, Time now) const {
  std::map<Turn, const Entry*> by_turn;
  for (const Entry& entry : lanes_) by_turn.emplace(turn_of(cluster, entry.first, now), &entry);
  std::vector<const Entry*> entries;
  entries.reserve(by_turn.size());
  for (const auto& each : by_turn) entries.push_back(each.second);
  return entries;
}

std::size_t Lanes::users_ahead(const Cluster& cluster, const Job& job, Time now) const {
  const LaneKey own = LaneKey::of(job);
  const Turn turn = turn_of(cluster, own, now);
  std::set<std::uint32_t> users;
  for (const auto& [key, lane] : lanes_)
    if (key.uid != own.uid && !lane.queue.blocked().empty() && turn_of(cluster, key, now) < turn)
      users.insert(key.uid);
  return users.size();
}

}  // namespace wattle::coordinator
