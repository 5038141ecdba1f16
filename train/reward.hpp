#pragma once

#include <span>

#include "sim/episode.hpp"

namespace wattle::train {

/// About the least energy in which the machine could finish these attempts, if it knew their programs: each
/// runs at its request, or just fast enough for the best common end. Attempts that have ended count for
/// nothing.
Joules ideal_energy_to_finish(const sim::Episode& episode, const sim::Machine& machine,
                              std::span<const AttemptId> attempts);

/// What the work that these attempts have left would cost in a cluster that stays busy: each at its request,
/// on a host like this one that is as full as hosts usually are.
Joules worth_of_work_left(const sim::Machine& machine, std::span<const AttemptId> attempts);
/// How much more the machine would draw, with every task at its request, than their work is worth.
Watts loss_without_scaling(const sim::Machine& machine);

/// The share of the running attempts that would miss their deadline at their present speed.
double share_behind(const sim::Episode& episode, const sim::Machine& machine);

/// The publication's reward for a whole episode, as a share of the energy without scaling.
double published_reward(const sim::EpisodeResult& scaled, const sim::EpisodeResult& unscaled);

}  // namespace wattle::train
