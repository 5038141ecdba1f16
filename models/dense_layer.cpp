#include "models/dense_layer.hpp"

#include <cassert>
#include <cstring>

namespace wattle::models {
namespace {

// The compiler maps these onto SSE2, NEON or AVX registers.
using Four [[gnu::vector_size(16)]] = float;
using Eight [[gnu::vector_size(32)]] = float;

struct Product {
  const float* weights;
  const float* bias;
  const float* inputs;
  float* outputs;
  std::size_t rows;
  std::size_t input_count;
  std::size_t output_count;
};

/// A tile of the outputs, whose sums all stay in registers.
template <class Vector, std::size_t height, std::size_t width>
[[gnu::always_inline]] inline void sum_tile(const Product& product, std::size_t row, std::size_t column) {
  constexpr std::size_t lanes = sizeof(Vector) / sizeof(float);
  constexpr std::size_t vectors = width / lanes;
  Vector sums[height * vectors];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < height * vectors; ++i)
    std::memcpy(&sums[i], product.bias + column + i % vectors * lanes, sizeof(Vector));
  for (std::size_t input = 0; input < product.input_count; ++input) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < height * vectors; ++i) {
      Vector weights;
      std::memcpy(&weights, product.weights + input * product.output_count + column + i % vectors * lanes,
                  sizeof(Vector));
      sums[i] += weights * product.inputs[(row + i / vectors) * product.input_count + input];
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < height * vectors; ++i) {
    const Vector sum = sums[i];
    std::memcpy(product.outputs + (row + i / vectors) * product.output_count + column + i % vectors * lanes,
                &sum, sizeof(Vector));
  }
}

template <class Vector, std::size_t height>
[[gnu::always_inline]] inline void sum_rows(const Product& product, std::size_t row) {
  std::size_t column = 0;
  for (; column + 32 <= product.output_count; column += 32)
    sum_tile<Vector, height, 32>(product, row, column);
  for (; column < product.output_count; column += 8) sum_tile<Vector, height, 8>(product, row, column);
}

void multiply(const Product& product) {
  for (std::size_t row = 0; row < product.rows; ++row) sum_rows<Four, 1>(product, row);
}

#ifdef __x86_64__
[[gnu::target("avx")]] void multiply_with_avx(const Product& product) {
  std::size_t row = 0;
  for (; row + 2 <= product.rows; row += 2) sum_rows<Eight, 2>(product, row);
  if (row < product.rows) sum_rows<Eight, 1>(product, row);
}
#endif

}  // namespace

DenseLayer::DenseLayer(const Tensor& weight, const Tensor& bias)
    : inputs_(weight.values.size() / bias.values.size()), bias_(bias.values) {
  bias_.resize(padded(bias_.size()));
  weights_.resize(inputs_ * bias_.size());
  for (std::size_t i = 0; i < weight.values.size(); ++i)
    weights_[i % inputs_ * bias_.size() + i / inputs_] = weight.values[i];
}

void DenseLayer::apply(std::span<const float> inputs, std::span<float> outputs,
                       [[maybe_unused]] Vectors vectors) const {
  const Product product{.weights = weights_.data(),
                        .bias = bias_.data(),
                        .inputs = inputs.data(),
                        .outputs = outputs.data(),
                        .rows = inputs.size() / inputs_,
                        .input_count = inputs_,
                        .output_count = bias_.size()};
  assert(outputs.size() == product.rows * product.output_count);
#ifdef __x86_64__
  if (vectors == Vectors::widest && __builtin_cpu_supports("avx")) return multiply_with_avx(product);
#endif
  multiply(product);
}

}  // namespace wattle::models
