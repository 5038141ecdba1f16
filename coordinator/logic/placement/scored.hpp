#pragma once

// The loop that placement policies share. A policy is then one function, which scores a host.

#include <functional>
#include <limits>

#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/placement/policy.hpp"

namespace wattle::coordinator {

/// A host that has room for what is being placed: a whole unit, or one task of it.
struct Candidate {
  const PlacementView& view;
  const Host& host;
  Resources capacity;  ///< Its allowance.
  Resources need;
  Resources load;                  ///< With `need` on it.
  const Spread* spread = nullptr;  ///< If it is one task.

  [[nodiscard]] Resources left() const { return capacity - load; }
  [[nodiscard]] double cpu_share() const { return load.cores / capacity.cores; }
  [[nodiscard]] double memory_share() const { return load.memory / capacity.memory; }
  [[nodiscard]] double pull() const {
    return spread == nullptr ? view.pull.towards(host.id())
                             : view.pull.towards(host.id(), spread->position(), spread->chosen());
  }
  /// 0 for all hosts while they cannot be compared.
  [[nodiscard]] double power_score() const;
};

/// The best of the hosts seen so far: an awake one before a booting one, then the lowest score, then the
/// first. An asleep one comes last, and of those the one that adds the least power or can be up soonest,
/// but one whose GPUs would idle only if no other will do.
class Ranking {
 public:
  /// Most hosts of a large cluster lose here, before the rest of their record is read.
  [[nodiscard]] bool could_win(double score) const { return !(score >= score_to_beat_); }
  /// `reserved` is a host that this unit already wakes. `suits` is asked last, as it may be slow.
  void consider(const Candidate& candidate, double score, bool reserved, const auto& suits) {
    Availability tier = candidate.host.availability();
    if (tier == Availability::closed) return;
    if (tier == Availability::asleep && reserved) tier = Availability::booting;
    if (tier == Availability::asleep)
      score = wake_score(candidate) + (wastes_gpus(candidate.host, candidate.need) ? last_to_wake : 0);
    if (tier > tier_ || (tier == tier_ && !(score < score_)) || !suits()) return;
    best_ = &candidate.host;
    tier_ = tier;
    score_ = score;
    if (tier == Availability::awake) score_to_beat_ = score;
  }
  [[nodiscard]] const Host* best() const { return best_; }

 private:
  static constexpr double last_to_wake = 1e9;

  static double wake_score(const Candidate& candidate) {
    const PlacementView& view = candidate.view;
    const PowerRecord& power = candidate.host.record.power;
    const Time ready = ready_at(candidate.host, view.settings, view.now);
    const double seconds = to_seconds(ready - view.now);
    if (!view.curves) return seconds;
    // No saving is worth waiting for a host that must still rest, or would be up too late. Otherwise a minute
    // weighs as much as a tenth more power.
    constexpr double resting = 1e6;
    return view.now < power.since + view.settings.min_off || ready > view.latest_start
               ? resting + seconds
               : candidate.power_score() + seconds / 60;
  }

  const Host* best_ = nullptr;
  Availability tier_ = Availability::closed;
  double score_ = 0;
  double score_to_beat_ = std::numeric_limits<double>::quiet_NaN();  ///< No score is at or above this.
};

/// An empty host waives the threshold, or a task as wide as a host could never start.
inline bool is_past_threshold(const Host& host, const Resources& load, int percent) {
  return load.cores.value * 100 > host.allowance().cores.value * percent && !host.empty();
}

/// For a unit that fits no single host: it waits one slot, and then goes task by task.
Proposal wait_or_spread(const PlacementView& view, const Unit& unit, PlacementReason reason,
                        const std::function<double(const Candidate&)>& score);

/// Puts the unit on the best host by `Ranking`. `reason` is what to say if that host is on; its
/// `threshold_percent` limits how far hosts are filled.
Proposal place_by_score(const PlacementView& view, const Unit& unit, PlacementReason reason,
                        const auto& score) {
  Ranking ranking;
  for (const Host& host : view.hosts) {
    if (!host.record.facts) continue;
    const Candidate candidate{view, host, host.allowance(), unit.total, host.load() + unit.total};
    if (!candidate.load.fits_in(candidate.capacity)) continue;
    if (is_past_threshold(host, candidate.load, reason.threshold_percent)) continue;
    const double points = score(candidate);
    if (!ranking.could_win(points)) continue;
    ranking.consider(candidate, points, false, [&] { return !misfit_whole(view.hosts, host, unit); });
  }
  const Host* best = ranking.best();
  if (best == nullptr) return wait_or_spread(view, unit, reason, score);
  if (best->availability() == Availability::asleep) reason.kind = PlacementReason::Kind::needs_another_host;
  return {.hosts = std::vector(unit.tasks.size(), best->id()), .reason = reason};
}

/// For a policy that scores all hosts in one go: the awake ones that hold the whole unit or, if there is
/// none, the booting ones.
std::vector<Candidate> candidates_for(const PlacementView& view, const Unit& unit);

inline Proposal all_on(const Host& host, const Unit& unit, std::string_view merit) {
  return {.hosts = std::vector(unit.tasks.size(), host.id()), .reason = by_score(merit)};
}

/// Makes a policy of a rule such as those of baselines.hpp.
template <class Rule>
class Scored final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override {
    return place_by_score(view, unit, by_score(Rule::merit),
                          [](const Candidate& candidate) { return Rule::score(candidate); });
  }
};

}  // namespace wattle::coordinator
