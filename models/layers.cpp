#include "models/layers.hpp"

#include <Eigen/Core>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/random.hpp"

namespace wattle::models {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;

Eigen::Map<ArrayXf> flat(Rows& rows) { return {rows.values.data(), std::ssize(rows.values)}; }
Eigen::Map<const ArrayXf> flat(const Rows& rows) { return {rows.values.data(), std::ssize(rows.values)}; }

/// Each run of `length` values is one of Eigen's columns.
Eigen::Map<ArrayXXf> in_runs(Rows& rows, std::size_t length) {
  return {rows.values.data(), static_cast<Eigen::Index>(length),
          static_cast<Eigen::Index>(rows.values.size() / length)};
}
Eigen::Map<const ArrayXXf> in_runs(const Rows& rows, std::size_t length) {
  return {rows.values.data(), static_cast<Eigen::Index>(length),
          static_cast<Eigen::Index>(rows.values.size() / length)};
}

}  // namespace

void add_layer(Layout& layout, const std::string& name, std::int64_t inputs, std::int64_t outputs) {
  layout[name + ".weight"] = {outputs, inputs};
  layout[name + ".bias"] = {outputs};
}

Result<> check_layout(const Tensors& tensors, const Layout& layout, const FileKind& kind) {
  const auto refuse = [&](std::string cause) {
    return fail(fmt::format("not a usable {} file", kind.name), std::move(cause),
                "make a new one with wattle-train");
  };
  for (const auto& [name, shape] : layout) {
    const auto found = tensors.find(name);
    if (found == tensors.end()) return refuse(fmt::format("it lacks the tensor {}", name));
    if (found->second.shape != shape) return refuse(fmt::format("its tensor {} has another shape", name));
  }
  if (tensors.size() > layout.size()) return refuse("it has tensors that the network has no place for");
  return {};
}

std::uint64_t fingerprint(const Tensors& tensors) {
  std::uint64_t mixed = 0;
  for (const auto& entry : tensors)
    for (const float value : entry.second.values)
      mixed = Random{mixed, std::bit_cast<std::uint32_t>(value)}.next();
  return mixed;
}

Layer::Layer(const Tensors& tensors, const std::string& name)
    : dense_(tensors.at(name + ".weight"), tensors.at(name + ".bias")),
      outputs_(tensors.at(name + ".bias").values.size()) {}

Rows Layer::operator()(const Rows& inputs) const {
  const std::size_t padded = DenseLayer::padded(outputs_);
  const std::size_t count = inputs.count();
  Rows outputs{outputs_, std::vector<float>(count * padded)};
  dense_.apply(inputs.values, outputs.values);
  if (padded == outputs_) return outputs;
  float* values = outputs.values.data();
  for (std::size_t row = 1; row < count; ++row)
    std::copy(values + row * padded, values + row * padded + outputs_, values + row * outputs_);
  outputs.values.resize(count * outputs_);
  return outputs;
}

Rows tanh(Rows rows) {
  flat(rows) = flat(rows).tanh();
  return rows;
}

Rows relu(Rows rows) {
  flat(rows) = flat(rows).max(0.0F);
  return rows;
}

Rows operator+(Rows rows, const Rows& other) {
  in_runs(rows, other.values.size()).colwise() += flat(other);
  return rows;
}

Rows operator*(Rows rows, float factor) {
  flat(rows) *= factor;
  return rows;
}

Rows maximum(Rows rows, const Rows& other) {
  flat(rows) = flat(rows).max(flat(other));
  return rows;
}

Rows mean_row(const Rows& rows) {
  Rows sum{rows.width, std::vector<float>(rows.width)};
  const auto each = in_runs(rows, rows.width);
  for (Eigen::Index row = 0; row < each.cols(); ++row) flat(sum) += each.col(row);
  return std::move(sum) * (1 / static_cast<float>(rows.count()));
}

Rows side_by_side(std::span<const Rows> parts) {
  Rows joined{0};
  std::size_t count = 0;
  for (const Rows& part : parts) {
    joined.width += part.width;
    count = std::max(count, part.count());
  }
  joined.values.reserve(count * joined.width);
  for (std::size_t row = 0; row < count; ++row)
    for (const Rows& part : parts) joined.append(part.row(part.count() == 1 ? 0 : row));
  return joined;
}

Rows attend(const Rows& query, std::span<const Rows> keys, std::span<const Rows> messages,
            std::size_t heads) {
  const std::size_t length = query.width / heads;
  const auto queries = in_runs(query, length);
  ArrayXXf weights(queries.cols(), std::ssize(keys));
  for (Eigen::Index source = 0; source < weights.cols(); ++source)
    weights.col(source) = (queries * in_runs(keys[source], length)).colwise().sum().transpose();
  weights /= std::sqrt(static_cast<float>(length));
  weights.colwise() -= ArrayXf(weights.rowwise().maxCoeff());
  weights = weights.exp();
  weights.colwise() /= ArrayXf(weights.rowwise().sum());

  Rows mean{query.width, std::vector<float>(query.values.size())};
  for (Eigen::Index source = 0; source < weights.cols(); ++source)
    in_runs(mean, length) += in_runs(messages[source], length).rowwise() * weights.col(source).transpose();
  return mean;
}

}  // namespace wattle::models
