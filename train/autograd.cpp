#include "train/autograd.hpp"

// clang-format off
#include <ATen/core/ivalue.h>  // First, or clang-tidy 14 cannot parse the others.
// clang-format on
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/linear.h>

namespace wattle::train {

struct Matrix::Node {
  at::Tensor tensor;
};

namespace {

/// Shares the memory, which LibTorch only reads.
template <class T>
at::Tensor borrow(std::span<const T> values) {
  return at::from_blob(const_cast<T*>(values.data()), {std::ssize(values)}, at::dtype<T>());
}

std::int64_t extent(std::size_t count) { return static_cast<std::int64_t>(count); }

std::vector<float> values_of(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.detach().contiguous();
  return {dense.data_ptr<float>(), dense.data_ptr<float>() + dense.numel()};
}

}  // namespace

Matrix::Matrix(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Matrix::Matrix(const models::Rows& rows)
    : Matrix(Node{borrow<float>(rows.values).view({-1, extent(rows.width)}).clone()}) {}

Matrix Matrix::side_by_side(std::span<const Matrix> parts) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(parts.size());
  for (const Matrix& part : parts) tensors.push_back(part.node_->tensor);
  return Matrix(Node{at::cat(tensors, 1)});
}

models::Rows Matrix::rows() const {
  return {static_cast<std::size_t>(node_->tensor.size(1)), values_of(node_->tensor)};
}

Matrix Matrix::operator+(const Matrix& other) const {
  return Matrix(Node{node_->tensor + other.node_->tensor});
}
Matrix Matrix::operator-(const Matrix& other) const {
  return Matrix(Node{node_->tensor - other.node_->tensor});
}
Matrix Matrix::operator*(const Matrix& other) const {
  return Matrix(Node{node_->tensor * other.node_->tensor});
}
Matrix Matrix::operator*(double factor) const { return Matrix(Node{node_->tensor * factor}); }
Matrix Matrix::maximum(const Matrix& other) const {
  return Matrix(Node{node_->tensor.maximum(other.node_->tensor)});
}
Matrix Matrix::tanh() const { return Matrix(Node{node_->tensor.tanh()}); }
Matrix Matrix::relu() const { return Matrix(Node{node_->tensor.relu()}); }
Matrix Matrix::exp() const { return Matrix(Node{node_->tensor.exp()}); }
Matrix Matrix::log_softmax() const { return Matrix(Node{node_->tensor.log_softmax(1)}); }

Matrix Matrix::in_rows_of(std::size_t width) const {
  return Matrix(Node{node_->tensor.reshape({-1, extent(width)})});
}
Matrix Matrix::column_at(std::size_t index) const {
  return Matrix(Node{node_->tensor.narrow(1, extent(index), 1)});
}
Matrix Matrix::pick(std::span<const std::int64_t> columns) const {
  return Matrix(Node{node_->tensor.gather(1, borrow(columns).clone().unsqueeze(1))});
}
Matrix Matrix::row_sums() const { return Matrix(Node{node_->tensor.sum(1, /*keepdim=*/true)}); }
Matrix Matrix::sum_each(std::size_t rows) const {
  return Matrix(Node{node_->tensor.reshape({-1, extent(rows), node_->tensor.size(1)}).sum(1)});
}
Matrix Matrix::repeat_each(std::size_t times) const {
  return Matrix(Node{node_->tensor.unsqueeze(1).expand({-1, extent(times), -1}).flatten(0, 1)});
}

Matrix Matrix::mean() const { return Matrix(Node{node_->tensor.mean().view({1, 1})}); }
Matrix Matrix::huber_loss(const Matrix& wanted) const {
  return Matrix(Node{at::huber_loss(node_->tensor, wanted.node_->tensor).view({1, 1})});
}

Tape::Tape(const Parameters& parameters) : parameters_(parameters) {
  // With more threads the order of sums would vary, and a seed would no longer fix the weights.
  static const bool single_threaded [[maybe_unused]] = (at::set_num_threads(1), true);
  at::internal::lazy_init_num_threads();
}

const Matrix& Tape::parameter(const std::string& name) {
  Matrix& own = used_[name];
  if (!own.node_) {
    const models::Tensor& given = parameters_.at(name);
    // A copy is aligned, and so BLAS sums it in the same order each time.
    own = Matrix(Matrix::Node{borrow<float>(given.values).view(given.shape).clone().requires_grad_()});
  }
  return own;
}

Matrix Tape::layer(const std::string& name, const Matrix& inputs) {
  return Matrix(Matrix::Node{at::linear(inputs.node_->tensor, parameter(name + ".weight").node_->tensor,
                                        parameter(name + ".bias").node_->tensor)});
}

Lesson Tape::learn_from(const Matrix& loss) const {
  loss.node_->tensor.backward();
  Lesson lesson{loss.node_->tensor.item<double>(), zeros_like(parameters_)};
  for (const auto& [name, matrix] : used_) {
    if (const at::Tensor& gradient = matrix.node_->tensor.grad(); gradient.defined())
      lesson.gradients[name].values = values_of(gradient);
  }
  return lesson;
}

}  // namespace wattle::train
