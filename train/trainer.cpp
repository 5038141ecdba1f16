#include "train/trainer.hpp"

#include <algorithm>
#include <cmath>

#include "train/curriculum.hpp"
#include "train/own_log.hpp"
#include "train/torch_networks.hpp"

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

// Weights come without their mixer. So fine-tuning first fits a new one to them, and only then moves them, in
// small steps. Half of its episodes are the usual ones, so that it forgets no other kind of host.
constexpr double mixer_only_share = 0.25;
constexpr double fine_learning_rate_share = 0.1;
constexpr double first_fine_epsilon = 0.2;
constexpr double share_from_log = 0.5;

double progress(const TrainingState& state, const Settings& settings) {
  return static_cast<double>(state.episodes_done) / settings.episodes;
}

void learn(TrainingState& state, const Settings& settings) {
  Random random = random_for(Purpose::replay, settings.seed, state.episodes_done);
  std::vector<const Experience*> sample(batch_episodes);
  for (const Experience*& episode : sample) episode = &state.replay[random.below(state.replay.size())];

  Lesson lesson = learn_from(Batch(sample), state.online, state.target);
  const int update = state.episodes_done / episodes_per_update;
  double rate = settings.learning_rate * std::lerp(1.0, last_learning_rate_share, progress(state, settings));
  if (settings.from && progress(state, settings) < mixer_only_share) {
    for (const auto& [name, zeros] : zeros_like(settings.from->tensors())) lesson.gradients[name] = zeros;
  } else if (settings.from) {
    rate *= fine_learning_rate_share;
  }
  state.optimiser.update(state.online, lesson.gradients, rate, update);
  state.loss =
      std::lerp(state.loss, static_cast<float>(lesson.loss), 1 / static_cast<float>(std::min(update, 200)));
}

}  // namespace

TrainingState initial_state(const Settings& settings) {
  Parameters parameters = initial_parameters(settings.seed);
  if (settings.from)
    for (const auto& [name, tensor] : settings.from->tensors()) parameters[name] = tensor;
  return {.online = parameters,
          .target = parameters,
          .optimiser = {zeros_like(parameters), zeros_like(parameters)}};
}

double epsilon_of(const TrainingState& state, const Settings& settings) {
  return std::lerp(settings.from ? first_fine_epsilon : first_epsilon, last_epsilon,
                   std::min(progress(state, settings) / exploring_share, 1.0));
}

void train_one_episode(TrainingState& state, const Settings& settings) {
  Random world = random_for(Purpose::training, settings.seed, state.episodes_done);
  Random dice = random_for(Purpose::exploration, settings.seed, state.episodes_done);
  const sim::Episode episode =
      settings.log && world.chance(share_from_log) ? settings.log->episode(world) : training_episode(world);
  state.replay.push_back(explore(episode, agent_network_of(state.online, settings.design), settings.reward,
                                 epsilon_of(state, settings), dice));
  if (state.replay.size() > replay_episodes) state.replay.pop_front();

  ++state.episodes_done;
  if (state.episodes_done % episodes_per_update == 0) learn(state, settings);
  if (state.episodes_done % episodes_per_target_sync == 0) state.target = state.online;
}

}  // namespace wattle::train
