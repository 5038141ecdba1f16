#pragma once

#include <algorithm>

#include "models/weights.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

/// Weights that take one action, whatever they observe.
inline models::Weights always_taking(int action) {
  auto tensors = must(models::shipped_weights())->tensors();
  std::ranges::fill(tensors["head.weight"].values, 0.0F);
  std::ranges::fill(tensors["head.bias"].values, 0.0F);
  tensors["head.bias"].values.at(action) = 1;
  return must(models::AgentNetwork::create(std::move(tensors), {}));
}

/// As a file of version 1 would hold them: each row of inputs without the later ones.
inline std::vector<float> narrowed(const std::vector<float>& rows) {
  std::vector<float> narrow;
  for (std::size_t i = 0; i < rows.size(); ++i)
    if (i % models::AgentNetwork::inputs < 21) narrow.push_back(rows[i]);
  return narrow;
}

}  // namespace wattle::test
