#pragma once

// A frame as a graph: a node for the host, joined to one for each part that it has sensors for.

#include <bitset>
#include <span>
#include <vector>

#include "core/energy.hpp"
#include "core/frame.hpp"

namespace wattle::models {

/// Each is a type of its own. The first five are all that the coordinator knows of a host.
inline constexpr auto node_names =
    std::to_array<std::string_view>({"host", "cpu", "memory", "disk", "network", "scheduler", "counters",
                                     "pressure", "gpu", "fan", "cpu_heat", "gpu_heat", "card"});
inline constexpr std::size_t node_count = node_names.size();
using NodeSet = std::bitset<node_count>;

inline constexpr NodeSet essential_nodes{0b11};
inline constexpr NodeSet signature_nodes{0b11111};
inline constexpr std::size_t counters_node = 6;

/// Whether messages pass between two nodes: the host and any other, and a heat and its part.
bool are_joined(std::size_t one, std::size_t other);

struct PowerGraph {
  static constexpr std::size_t features = 4;

  NodeSet nodes;
  std::array<std::array<float, features>, node_count> of{};
  /// By the host's curve. The network gives the distance from `expected`, in units of `peak`.
  Watts expected;
  Watts peak;
};

/// The frame has `cpu_busy`.
PowerGraph graph_of(const Frame& frame, const PowerCurve& curve);

}  // namespace wattle::models
