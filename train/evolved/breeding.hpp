#pragma once

// Tree-based genetic programming, after Koza.

#include <span>

#include "core/random.hpp"
#include "models/formula.hpp"

namespace wattle::train {

/// A longer rule would be too long to read.
inline constexpr std::size_t most_genes = 41;

using Population = std::vector<models::Terms>;

/// Half of the trees are full and half grown at random, with depths from 1 to 4.
Population first_generation(std::size_t size, Random& random);

/// By tournaments, of which the lowest cost wins. The best tree goes on unchanged, in the first place.
Population next_generation(const Population& parents, std::span<const double> costs, Random& random);

}  // namespace wattle::train
