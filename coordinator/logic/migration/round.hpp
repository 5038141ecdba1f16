#pragma once

// The loop that migration policies share: relieve overloaded hosts, and empty underloaded ones.

#include <span>
#include <vector>

#include "coordinator/logic/migration/policy.hpp"

namespace wattle::coordinator {

/// A host as the round's moves so far leave it.
struct Standing {
  const Host* host = nullptr;
  Resources capacity;
  Resources load;
  bool gives = false;
  bool takes = false;

  [[nodiscard]] double cpu_share() const { return load.cores / capacity.cores; }
  [[nodiscard]] double memory_share() const { return load.memory / capacity.memory; }
};

/// What tells one policy from another. Each function scores all its candidates, and the lowest wins.
struct Criteria {
  std::vector<double> (*score_tasks)(const Standing& source, std::span<const Movable> tasks);
  std::vector<double> (*score_targets)(const Standing& source, const Movable& task,
                                       std::span<Standing* const> targets);
};

std::vector<double> scores_of(const auto& candidates, const auto& score) {
  std::vector<double> scores;
  scores.reserve(candidates.size());
  for (const auto& candidate : candidates) scores.push_back(score(candidate));
  return scores;
}

class Round {
 public:
  /// Which hosts may take tasks, of those that stay short of overload.
  enum class Targets {
    not_underloaded,  ///< As published.
    fuller,           ///< Or not underloaded. Two underloaded hosts can then merge, in one direction only.
  };

  Round(const Settings& settings, MovePlan& plan, Criteria criteria, Targets targets);

  /// From each overloaded host, moves the best task that can move, until it is no longer overloaded.
  void relieve_overloaded();
  /// The hosts that have work and at most this share of their cores requested, the least loaded first.
  [[nodiscard]] std::vector<Standing*> loaded_up_to(std::uint32_t percent);
  /// Moves all its tasks, or none.
  bool evacuate(Standing& source, std::string_view reason);
  [[nodiscard]] std::span<const Standing> standings() const { return standings_; }

 private:
  [[nodiscard]] bool is_overloaded(const Standing& host) const;
  [[nodiscard]] Resources room_on(const Standing& host) const;
  [[nodiscard]] bool may_take(const Standing& target, const Standing& source) const;
  /// The host that took it, if any.
  Standing* move(const Movable& task, Standing& source, std::string_view reason);

  const Settings* settings_;
  MovePlan* plan_;
  Criteria criteria_;
  Targets targets_;
  std::vector<Standing> standings_;
  std::vector<Standing*> open_;  ///< Those with work and with room, when the round began.
  // Upper bounds, which settle most hopeless cases without a search.
  Resources most_room_;
  Resources all_room_;
};

}  // namespace wattle::coordinator
