#pragma once

#include <cstdint>

#include "models/agent_network.hpp"

namespace wattle::train {

enum class Reward { shaped, published };

/// A checkpoint counts episodes in a float, which is exact up to 2^24.
inline constexpr int most_episodes = 10'000'000;

/// All that decides a run's outcome.
struct Settings {
  std::uint64_t seed = 1;
  int episodes = 20'000;
  double learning_rate = 2e-3;  ///< At the start. It falls to a twentieth.
  Reward reward = Reward::shaped;
  models::QmixDesign design;
};

}  // namespace wattle::train
