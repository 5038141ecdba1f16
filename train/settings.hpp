#pragma once

#include <cstdint>
#include <memory>

#include "models/weights.hpp"

namespace wattle::train {

class OwnLog;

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

  // Fine-tuning has both of these, and other runs neither.
  std::shared_ptr<const OwnLog> log;
  models::Weights from;
};

}  // namespace wattle::train
