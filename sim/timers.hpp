#pragma once

#include <bit>
#include <vector>

#include "core/units.hpp"

namespace wattle::sim {

/// A time for each of a fixed number of things, and which is first: a tournament tree. Ties go to the lowest.
class Timers {
 public:
  explicit Timers(std::size_t count) : leaves_(std::bit_ceil(count)), tree_(2 * leaves_) {}

  void set(std::size_t index, Time time) {
    std::size_t node = leaves_ + index;
    if (tree_[node].time == time) return;
    tree_[node] = {time, index};
    for (node /= 2; node > 0; node /= 2)
      tree_[node] = tree_[2 * node + (tree_[2 * node + 1].time < tree_[2 * node].time ? 1 : 0)];
  }
  [[nodiscard]] Time first_time() const { return tree_[1].time; }
  [[nodiscard]] std::size_t first() const { return tree_[1].index; }

 private:
  struct Node {
    Time time = never;
    std::size_t index = 0;
  };

  std::size_t leaves_;
  std::vector<Node> tree_;
};

}  // namespace wattle::sim
