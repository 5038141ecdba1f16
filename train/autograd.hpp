#pragma once

// LibTorch's matrices and gradients, behind plain types: its headers are slow to compile.

#include <memory>
#include <span>

#include "models/layers.hpp"
#include "train/parameters.hpp"

namespace wattle::train {

/// It remembers how it came about. An operand with one row or one column is repeated to fit the other.
class Matrix {
 public:
  Matrix() = default;
  explicit Matrix(const models::Rows& rows);
  static Matrix column(std::vector<float> values) { return Matrix({1, std::move(values)}); }
  static Matrix side_by_side(std::span<const Matrix> parts);
  [[nodiscard]] models::Rows rows() const;

  Matrix operator+(const Matrix& other) const;
  Matrix operator-(const Matrix& other) const;
  Matrix operator*(const Matrix& other) const;
  Matrix operator*(double factor) const;
  [[nodiscard]] Matrix maximum(const Matrix& other) const;
  [[nodiscard]] Matrix tanh() const;
  [[nodiscard]] Matrix relu() const;
  [[nodiscard]] Matrix exp() const;
  /// Along each row.
  [[nodiscard]] Matrix log_softmax() const;

  /// The same values, in rows of another width.
  [[nodiscard]] Matrix in_rows_of(std::size_t width) const;
  [[nodiscard]] Matrix column_at(std::size_t index) const;
  /// One value from each row.
  [[nodiscard]] Matrix pick(std::span<const std::int64_t> columns) const;
  [[nodiscard]] Matrix row_sums() const;
  /// Adds up so many neighbouring rows at a time.
  [[nodiscard]] Matrix sum_each(std::size_t rows) const;
  [[nodiscard]] Matrix repeat_each(std::size_t times) const;

  // These give one value.
  [[nodiscard]] Matrix mean() const;
  /// The mean of half the squared distances, each of which counts linearly past 1.
  [[nodiscard]] Matrix huber_loss(const Matrix& wanted) const;

 private:
  friend class Tape;
  struct Node;
  explicit Matrix(Node node);

  std::shared_ptr<const Node> node_;
};

/// A network's parameters for one pass, which they must outlast.
class Tape {
 public:
  explicit Tape(const Parameters& parameters);

  /// By the tensors NAME.weight and NAME.bias.
  Matrix layer(const std::string& name, const Matrix& inputs);
  /// The gradients of parameters that the loss does not depend on are zero.
  [[nodiscard]] Lesson learn_from(const Matrix& loss) const;

 private:
  const Matrix& parameter(const std::string& name);

  const Parameters& parameters_;
  std::map<std::string, Matrix> used_;
};

}  // namespace wattle::train
