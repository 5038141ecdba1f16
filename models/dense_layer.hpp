#pragma once

#include <span>
#include <vector>

#include "models/safetensors.hpp"

namespace wattle::models {

/// A linear layer laid out for vectors that run across its outputs. Each output is its bias plus each
/// product in turn, rounded at every step, so the width of the vectors has no bearing on the result.
class DenseLayer {
 public:
  enum class Vectors { baseline, widest };

  /// `weight` has a row for each output, as in LibTorch.
  DenseLayer(const Tensor& weight, const Tensor& bias);

  /// Outputs come in multiples of 8; those past the layer's own are zero.
  static constexpr std::size_t padded(std::size_t outputs) { return (outputs + 7) / 8 * 8; }

  /// For each row of `inputs`, writes a row of `padded` outputs.
  void apply(std::span<const float> inputs, std::span<float> outputs,
             Vectors vectors = Vectors::widest) const;

 private:
  std::size_t inputs_;
  std::vector<float> bias_;
  std::vector<float> weights_;  ///< A row for each input.
};

}  // namespace wattle::models
