#pragma once

// What the placement networks' forward passes are made of. Eigen stays behind it, as it is slow to compile.

#include <span>
#include <vector>

#include "models/dense_layer.hpp"

namespace wattle::models {

using Tensors = std::map<std::string, Tensor>;
/// The name and shape of each tensor of a network.
using Layout = std::map<std::string, std::vector<std::int64_t>>;

void add_layer(Layout& layout, const std::string& name, std::int64_t inputs, std::int64_t outputs);
Result<> check_layout(const Tensors& tensors, const Layout& layout, const FileKind& kind);
/// Tells one set of weights from another.
std::uint64_t fingerprint(const Tensors& tensors);

/// A matrix with a row for each thing that is scored.
struct Rows {
  std::size_t width = 1;
  std::vector<float> values;

  [[nodiscard]] std::size_t count() const { return values.size() / width; }
  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return std::span(values).subspan(index * width, width);
  }
  void append(std::span<const float> more) { values.insert(values.end(), more.begin(), more.end()); }
};

class Layer {
 public:
  /// From the tensors NAME.weight and NAME.bias.
  Layer(const Tensors& tensors, const std::string& name);

  Rows operator()(const Rows& inputs) const;

 private:
  DenseLayer dense_;
  std::size_t outputs_;
};

Rows tanh(Rows rows);
Rows relu(Rows rows);
/// `other` has as many rows, or one that is added to each.
Rows operator+(Rows rows, const Rows& other);
Rows operator*(Rows rows, float factor);
Rows maximum(Rows rows, const Rows& other);
/// One row.
Rows mean_row(const Rows& rows);
/// A part with one row is repeated.
Rows side_by_side(std::span<const Rows> parts);

/// Scaled dot-product attention, row by row: each head takes the mean of its columns of `messages`, weighted
/// by how well the key beside each matches the query.
Rows attend(const Rows& query, std::span<const Rows> keys, std::span<const Rows> messages, std::size_t heads);

}  // namespace wattle::models
