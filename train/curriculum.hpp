#pragma once

#include "train/episodes.hpp"

namespace wattle::train {

/// A host of 0.5 to 256 cores with a made-up power curve, but never of a size that the evaluation uses. It
/// runs one to 200 containers.
sim::Episode training_episode(Random& random);

}  // namespace wattle::train
