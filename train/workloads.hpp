#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/random.hpp"
#include "sim/episode.hpp"

namespace wattle::train {

/// What random numbers are for. It is part of each generator's seed, so no seed gives training an episode of
/// the evaluation.
enum class Purpose : std::uint64_t { initial_weights, training, exploration, replay, evaluation };

inline Random random_for(Purpose purpose, std::uint64_t seed, std::uint64_t index = 0) {
  return {number(purpose), seed, index};
}

/// A host of 0.5 to 256 cores with a made-up power curve, but never of a size that the evaluation uses.
sim::Episode training_episode(Random& random);

struct Workload {
  std::string_view name;
  sim::Episode (*make_episode)(Random&);
};

/// Linear speed-up and exact estimates, on the publication's host.
sim::Episode publication_episode(Random& random);
/// Amdahl's law, limited threads, wrong and missing estimates, on three types of host.
sim::Episode realistic_episode(Random& random);
/// Fractions of one core and runs of a few short slots, as in the demo.
sim::Episode small_episode(Random& random);

inline constexpr std::array<Workload, 3> held_out_workloads{
    {{"publication", publication_episode}, {"realistic", realistic_episode}, {"small", small_episode}}};

}  // namespace wattle::train
