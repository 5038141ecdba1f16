#include "models/agent_network.hpp"

#include <Eigen/Core>
#include <fmt/format.h>

#include <algorithm>

namespace wattle::models {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Array = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Matrix linear(const std::map<std::string, Tensor>& tensors, const std::string& layer, const Matrix& input) {
  const Tensor& weight = tensors.at(layer + ".weight");
  const Tensor& bias = tensors.at(layer + ".bias");
  // The lazy product sums in an order that does not depend on the processor's cache sizes.
  Matrix output = input.lazyProduct(
      Eigen::Map<const Matrix>(weight.values.data(), weight.shape[0], weight.shape[1]).transpose());
  output.rowwise() += Eigen::Map<const Eigen::RowVectorXf>(bias.values.data(), bias.shape[0]);
  return output;
}

Matrix side_by_side(const Matrix& left, const Matrix& right) {
  Matrix both(left.rows(), left.cols() + right.cols());
  both << left, right;
  return both;
}

Matrix mean_of_others(const Matrix& rows) {
  const Eigen::RowVectorXf sum = rows.colwise().sum();
  return ((-rows).rowwise() + sum) / static_cast<float>(std::max<Eigen::Index>(rows.rows() - 1, 1));
}

}  // namespace

const std::map<std::string, std::vector<std::int64_t>>& AgentNetwork::layout() {
  static const auto shapes = [] {
    std::map<std::string, std::vector<std::int64_t>> all;
    const auto layer = [&](const std::string& name, int from, int to) {
      all[name + ".weight"] = {to, from};
      all[name + ".bias"] = {to};
    };
    layer("encode", inputs, width);
    layer("join", 2 * width, width);
    layer("gru_input", width, 3 * width);
    layer("gru_memory", width, 3 * width);
    layer("head", 2 * width, actions);
    return all;
  }();
  return shapes;
}

Result<Weights> AgentNetwork::create(std::map<std::string, Tensor> tensors, QmixDesign design) {
  const auto refuse = [](std::string cause) {
    return fail("the weights do not fit the agent network", std::move(cause),
                "make them with wattle-train qmix");
  };
  for (const auto& [name, shape] : layout()) {
    const auto found = tensors.find(name);
    if (found == tensors.end()) return refuse(fmt::format("the tensor {} is missing", name));
    if (found->second.shape != shape)
      return refuse(fmt::format("the tensor {} must have the shape {}", name, fmt::join(shape, "x")));
  }
  if (tensors.size() != layout().size()) return refuse("they have tensors that it does not know");
  return Weights(new AgentNetwork(std::move(tensors), design));
}

std::vector<float> AgentNetwork::step(std::span<const float> observations, std::span<float> memory) const {
  const auto count = static_cast<Eigen::Index>(observations.size() / inputs);
  Eigen::Map<Matrix> state(memory.data(), count, width);

  const Matrix code =
      linear(tensors_, "encode", Eigen::Map<const Matrix>(observations.data(), count, inputs)).cwiseMax(0.0F);
  const Matrix joined = linear(tensors_, "join", side_by_side(code, mean_of_others(code))).cwiseMax(0.0F);

  // The gates are in LibTorch's order: reset, update, candidate.
  const Array fresh = linear(tensors_, "gru_input", joined);
  const Array recalled = linear(tensors_, "gru_memory", state);
  const Array gates = (fresh.leftCols(2 * width) + recalled.leftCols(2 * width)).logistic();
  const Array candidate = (fresh.rightCols(width) + gates.leftCols(width) * recalled.rightCols(width)).tanh();
  state = candidate + gates.rightCols(width) * (state.array() - candidate);

  const Matrix values = linear(tensors_, "head", side_by_side(joined, state));
  return {values.data(), values.data() + values.size()};
}

}  // namespace wattle::models
