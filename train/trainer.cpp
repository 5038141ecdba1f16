#include "train/trainer.hpp"

#include <algorithm>
#include <cmath>

#include "train/torch_networks.hpp"
#include "train/workloads.hpp"

namespace wattle::train {
namespace {

constexpr std::size_t replay_episodes = 4000;
constexpr std::size_t batch_episodes = 24;
constexpr int episodes_per_update = 2;
constexpr int episodes_per_target_sync = 200;
constexpr double first_epsilon = 0.99;
constexpr double last_epsilon = 0.1;
/// The share of the run over which epsilon falls.
constexpr double exploring_share = 0.4;
constexpr double last_learning_rate_share = 0.05;

double progress(const TrainingState& state, const Settings& settings) {
  return static_cast<double>(state.episodes_done) / settings.episodes;
}

void learn(TrainingState& state, const Settings& settings) {
  Random random = random_for(Purpose::replay, settings.seed, state.episodes_done);
  std::vector<const Experience*> sample(batch_episodes);
  for (const Experience*& episode : sample) episode = &state.replay[random.below(state.replay.size())];

  const Lesson lesson = learn_from(Batch(sample), state.online, state.target);
  const int update = state.episodes_done / episodes_per_update;
  const double rate =
      settings.learning_rate * std::lerp(1.0, last_learning_rate_share, progress(state, settings));
  state.optimiser.update(state.online, lesson.gradients, rate, update);
  state.loss =
      std::lerp(state.loss, static_cast<float>(lesson.loss), 1 / static_cast<float>(std::min(update, 200)));
}

}  // namespace

TrainingState initial_state(const Settings& settings) {
  const Parameters parameters = initial_parameters(settings.seed);
  return {.online = parameters,
          .target = parameters,
          .optimiser = {zeros_like(parameters), zeros_like(parameters)}};
}

double epsilon_of(const TrainingState& state, const Settings& settings) {
  return std::lerp(first_epsilon, last_epsilon, std::min(progress(state, settings) / exploring_share, 1.0));
}

void train_one_episode(TrainingState& state, const Settings& settings) {
  Random world = random_for(Purpose::training, settings.seed, state.episodes_done);
  Random dice = random_for(Purpose::exploration, settings.seed, state.episodes_done);
  state.replay.push_back(explore(training_episode(world), agent_network_of(state.online, settings.design),
                                 settings.reward, epsilon_of(state, settings), dice));
  if (state.replay.size() > replay_episodes) state.replay.pop_front();

  ++state.episodes_done;
  if (state.episodes_done % episodes_per_update == 0) learn(state, settings);
  if (state.episodes_done % episodes_per_target_sync == 0) state.target = state.online;
}

}  // namespace wattle::train
