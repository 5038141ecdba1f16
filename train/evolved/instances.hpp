#pragma once

// The allocation problems of GPHH: containers that arrive one by one and stay, on hosts that are all alike.

#include <array>
#include <functional>

#include "core/random.hpp"
#include "models/formula.hpp"
#include "train/demands.hpp"

namespace wattle::train {

/// They are played side by side, so that one pass of a formula scores all hosts of all of them.
class Instances {
 public:
  static constexpr std::size_t count = 50;
  static constexpr std::size_t containers = 200;
  using Energies = std::array<double, count>;
  /// Returns so many scores. Of the hosts with room, the highest wins.
  using Score = std::function<const float*(const models::Formula::Leaves&, std::size_t)>;

  /// Each begins with 4 to 8 hosts that are partly filled.
  Instances(Random random, const std::function<Demand(Random&)>& draw);

  /// For each: the power of all hosts after a placement, in peaks of one host, averaged over the placements.
  [[nodiscard]] Energies energies(const Score& score) const;
  [[nodiscard]] Energies energies(const models::Formula& formula) const;

 private:
  using Lanes = std::array<float, count>;
  static constexpr std::size_t most_first_hosts = 8;
  class Hosts;

  std::array<std::vector<Demand>, count> first_loads_;
  std::vector<Lanes> cpu_{containers};
  std::vector<Lanes> memory_{containers};
};

}  // namespace wattle::train
