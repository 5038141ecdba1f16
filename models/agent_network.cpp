#include "models/agent_network.hpp"

#include <Eigen/Core>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wattle::models {
namespace {

template <int columns>
using Rows = Eigen::Array<float, Eigen::Dynamic, columns, Eigen::RowMajor>;

std::span<const float> values_of(const auto& rows) {
  return {rows.data(), static_cast<std::size_t>(rows.size())};
}

template <int outputs>
auto through(const DenseLayer& layer, std::span<const float> inputs, Eigen::Index count) {
  Rows<DenseLayer::padded(outputs)> result(count, DenseLayer::padded(outputs));
  layer.apply(inputs, {result.data(), static_cast<std::size_t>(result.size())});
  return result;
}

DenseLayer layer_of(const std::map<std::string, Tensor>& tensors, const std::string& name) {
  return {tensors.at(name + ".weight"), tensors.at(name + ".bias")};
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

AgentNetwork::AgentNetwork(std::map<std::string, Tensor> tensors, QmixDesign design)
    : tensors_(std::move(tensors)),
      design_(design),
      encode_(layer_of(tensors_, "encode")),
      join_(layer_of(tensors_, "join")),
      gru_input_(layer_of(tensors_, "gru_input")),
      gru_memory_(layer_of(tensors_, "gru_memory")),
      head_(layer_of(tensors_, "head")) {}

std::vector<float> AgentNetwork::step(std::span<const float> observations, std::span<float> memory) const {
  using Row = Eigen::Array<float, 1, width>;
  const auto count = static_cast<Eigen::Index>(observations.size() / inputs);
  Eigen::Map<Rows<width>> state(memory.data(), count, width);
  Rows<2 * width> pair(count, 2 * width);

  pair.leftCols<width>() = through<width>(encode_, observations, count).max(0.0F);
  Row sum = Row::Zero();
  for (Eigen::Index i = 0; i < count; ++i) sum += pair.row(i).head<width>();
  const auto others = static_cast<float>(std::max<Eigen::Index>(count - 1, 1));
  for (Eigen::Index i = 0; i < count; ++i)
    pair.row(i).tail<width>() = (sum - pair.row(i).head<width>()) / others;
  Rows<width> joined = through<width>(join_, values_of(pair), count);
  joined = joined.max(0.0F);

  // The gates are in LibTorch's order: reset, update, candidate.
  const auto fresh = through<3 * width>(gru_input_, values_of(joined), count);
  const auto recalled = through<3 * width>(gru_memory_, memory, count);
  pair = (fresh.leftCols<2 * width>() + recalled.leftCols<2 * width>()).logistic();
  const Rows<width> candidate =
      (fresh.rightCols<width>() + pair.leftCols<width>() * recalled.rightCols<width>()).tanh();
  state = candidate + pair.rightCols<width>() * (state - candidate);

  pair.leftCols<width>() = joined;
  pair.rightCols<width>() = state;
  std::vector<float> values(static_cast<std::size_t>(count) * actions);
  Eigen::Map<Rows<actions>>(values.data(), count, actions) =
      through<actions>(head_, values_of(pair), count).leftCols<actions>();
  return values;
}

}  // namespace wattle::models
