#pragma once

// What all makers of episodes share.

#include <functional>

#include "core/random.hpp"
#include "sim/episode.hpp"

namespace wattle::train {

/// What random numbers are for. It is part of each generator's seed, so no seed gives training an episode of
/// the evaluation.
enum class Purpose : std::uint64_t { initial_weights, training, exploration, replay, evaluation };

inline Random random_for(Purpose purpose, std::uint64_t seed, std::uint64_t index = 0) {
  return {number(purpose), seed, index};
}

/// Of the episodes. In the others, the host can go off once its first tasks have ended.
inline constexpr double share_with_later_work = 0.65;
inline constexpr std::size_t most_containers = 200;

/// Its task must fit the empty host. A deadline counts from its arrival.
using MakeTask = std::function<sim::EpisodeTask(const sim::Episode& host)>;

Cores in_steps(double cores);
/// It speeds up in proportion, and its estimate is exact.
sim::EpisodeTask ideal_task(const sim::Episode& host, Cores request, Bytes memory, Duration runtime);
void blur_estimate(Random& random, sim::EpisodeTask& task, double sigma, double missing_share);
void set_deadline(sim::EpisodeTask& task, double stretch);
Time arrival_within(Random& random, Duration span);

/// Adds tasks until the next would take the requests past `load` of the cores, or not fit the memory.
sim::Episode filled(sim::Episode host, double load, const MakeTask& make_task);
/// Lets more tasks arrive for a while, about as fast as those that it has would end at their requests.
void add_later_work(sim::Episode& episode, Random& random, const MakeTask& make_task);
/// If no task can go above its request, the agent decides nothing, and there is nothing to learn from.
bool has_room_to_grow(const sim::Episode& episode);

}  // namespace wattle::train
