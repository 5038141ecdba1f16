#pragma once

#include <vector>

#include "core/random.hpp"
#include "models/weights.hpp"
#include "sim/episode.hpp"
#include "train/settings.hpp"

namespace wattle::train {

/// One episode as the learner sees it: a step for each decision, and within each step a row for each
/// container. All is kept as floats, which is how it goes into tensors and checkpoints.
struct Experience {
  std::vector<float> observations;  ///< `AgentNetwork::inputs` for each row.
  std::vector<float> actions;       ///< For each row.
  std::vector<float> containers;    ///< For each row: whose it is, from 0.
  std::vector<float> row_counts;    ///< For each step.
  /// For each step whose outcome is known: all of them, or all but the last if the episode was cut short.
  std::vector<float> rewards;
  std::vector<float> discounts;  ///< Beside each reward. Zero where the host ran empty.
};

/// Plays an episode with the real agent and its guard. Each action is a random one with probability
/// `epsilon`.
Experience explore(const sim::Episode& episode, const models::Weights& weights, Reward reward, double epsilon,
                   Random& random);

}  // namespace wattle::train
