#pragma once

#include <map>
#include <string>

#include "core/random.hpp"
#include "models/layers.hpp"
#include "models/weights.hpp"

namespace wattle::train {

using Parameters = models::Tensors;

struct Lesson {
  double loss = 0;
  Parameters gradients;
};

inline constexpr int mixer_width = 16;

/// Uniform within 1/sqrt(inputs), as LibTorch would make them, but from our portable generator.
Parameters random_parameters(const models::Layout& layout, Random& random);
/// Those of QMIX's agent network and, under names that begin with "mixer.", those of its mixer.
Parameters initial_parameters(std::uint64_t seed);
Parameters zeros_like(Parameters parameters);
models::Weights agent_network_of(const Parameters& parameters, models::QmixDesign design);

/// The Adam optimiser. It works on plain tensors so that a checkpoint holds its state to the bit.
struct Adam {
  Parameters mean;
  Parameters square;

  /// `count` numbers the updates, from 1. The gradient's norm is capped first.
  void update(Parameters& parameters, const Parameters& gradients, double learning_rate, int count);
};

/// The RMSprop optimiser. `square` is its state.
void rms_prop(Parameters& parameters, Parameters& square, const Parameters& gradients, double learning_rate);

}  // namespace wattle::train
