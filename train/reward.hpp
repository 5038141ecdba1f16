#pragma once

#include <span>

#include "sim/episode.hpp"

namespace wattle::train {

/// About the least energy in which the machine could finish these attempts, if it knew their programs: each
/// runs at its request, or just fast enough for the best common end. Attempts that have ended count for
/// nothing.
Joules ideal_energy_to_finish(const sim::Episode& episode, const sim::Machine& machine,
                              std::span<const AttemptId> attempts);

/// The share of the running attempts that would miss their deadline at their present speed.
double share_behind(const sim::Episode& episode, const sim::Machine& machine);

/// The publication's reward for a whole episode, as a share of the energy without scaling.
double published_reward(const sim::EpisodeResult& scaled, const sim::EpisodeResult& unscaled);

}  // namespace wattle::train
