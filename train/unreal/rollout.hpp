#pragma once

// What an A3C worker does between two updates: it acts for some steps, and works out their gradients.

#include "train/autograd.hpp"
#include "train/unreal/world.hpp"

namespace wattle::train {

/// Nothing but floats, so that a checkpoint can hold it.
struct Rollout {
  static constexpr std::size_t steps = 20;

  std::array<GroupWorld::Choices, steps + 1> choices;  ///< The last stands for all that follows.
  std::array<float, steps> hosts{};
  std::array<GroupWorld::Rewards, steps> rewards{};
};

/// How much each auxiliary task counts in the loss.
struct AuxiliaryWeights {
  double variance = 0;
  double fragments = 0;
};

/// With `random` it draws by the actor's probabilities, and without it takes the likeliest.
std::size_t choose_host(const models::UnrealNetwork& network, const GroupWorld::Choices& choices,
                        Random* random);
Rollout roll_out(GroupWorld& world, const models::UnrealNetwork& network, Random& random);

/// The A3C loss of `own`, plus the auxiliary n-step Q-learning losses of `replayed`.
Lesson learn_from(const Rollout& own, const Rollout& replayed, const Parameters& parameters,
                  AuxiliaryWeights weights);

struct UnrealOutputs {
  Matrix hosts;   ///< A row for each host of each step. Those that do not fit mean nothing.
  Matrix values;  ///< A row for each step.
};
/// Must compute what `UnrealNetwork::judge` does for the hosts that fit.
UnrealOutputs unreal_outputs(Tape& tape, std::span<const GroupWorld::Choices> steps);

}  // namespace wattle::train
