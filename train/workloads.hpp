#pragma once

// The hosts and tasks that `evaluate` plays, and training never does.

#include <array>
#include <string_view>

#include "train/episodes.hpp"

namespace wattle::train {

bool is_held_out_size(Cores cores);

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
