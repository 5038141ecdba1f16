#pragma once

#include <deque>

#include "train/experience.hpp"
#include "train/parameters.hpp"
#include "train/settings.hpp"

namespace wattle::train {

/// All that a run carries from one episode to the next. Random numbers follow from the seed and the episode.
struct TrainingState {
  int episodes_done = 0;
  float loss = 0;  ///< A running mean, for the eye.
  Parameters online;
  Parameters target;
  Adam optimiser;
  std::deque<Experience> replay;
};

TrainingState initial_state(const Settings& settings);

/// The share of random actions in the next episode.
double epsilon_of(const TrainingState& state, const Settings& settings);

/// Plays one episode, and learns from the replay buffer when that is due.
void train_one_episode(TrainingState& state, const Settings& settings);

}  // namespace wattle::train
