#include "train/gnn/network.hpp"

#include <cmath>

namespace wattle::train {
namespace {

using models::PowerNetwork;
/// For each node that the graphs have, a row for each graph.
using States = std::map<std::size_t, Matrix>;

Matrix attend(const Matrix& query, std::span<const Matrix> keys, std::span<const Matrix> messages) {
  constexpr std::size_t length = PowerNetwork::width / PowerNetwork::heads;
  std::vector<Matrix> matches;
  for (const Matrix& key : keys) matches.push_back((query * key).in_rows_of(length).row_sums());
  const Matrix weights = (Matrix::side_by_side(matches) * (1 / std::sqrt(length))).log_softmax().exp();
  Matrix mean;
  for (std::size_t source = 0; source < messages.size(); ++source) {
    const Matrix part = messages[source].in_rows_of(length) * weights.column_at(source);
    mean = source == 0 ? part : mean + part;
  }
  return mean.in_rows_of(PowerNetwork::width);
}

States transform(Tape& tape, const States& states, std::size_t layer) {
  const auto own = [&](std::size_t node, const char* part, const Matrix& input) {
    return tape.layer(PowerNetwork::name_of(layer, node, part), input);
  };
  States values;
  for (const auto& [node, state] : states) values[node] = own(node, "value", state);

  States next;
  for (const auto& [node, state] : states) {
    std::vector<std::size_t> sources;
    for (const auto& other : states)
      if (models::are_joined(other.first, node)) sources.push_back(other.first);
    std::vector<Matrix> keys;
    std::vector<Matrix> messages;
    for (const std::size_t from : sources) {
      messages.push_back(tape.layer(PowerNetwork::name_of(layer, from, node, "message"), values[from]));
      if (sources.size() > 1)
        keys.push_back(tape.layer(PowerNetwork::name_of(layer, from, node, "attention"),
                                  own(from, "key", states.at(from))));
    }
    const Matrix heard = keys.empty() ? messages[0] : attend(own(node, "query", state), keys, messages);
    next[node] = own(node, "output", heard.relu()) + state;
  }
  return next;
}

}  // namespace

Matrix power_offsets(Tape& tape, const models::PowerNetwork::Experience& experience,
                     std::span<const models::PowerGraph> graphs, models::NodeSet nodes) {
  States states;
  for (std::size_t node = 0; node < models::node_count; ++node)
    if (nodes[node])
      states[node] = tape.layer(PowerNetwork::embedding_of(node), Matrix(experience.inputs(graphs, node)));
  for (std::size_t layer = 0; layer < PowerNetwork::depth; ++layer) states = transform(tape, states, layer);

  Matrix sum = states[0];
  Matrix most = states[0];
  for (const auto& [node, state] : states) {
    if (node == 0) continue;
    sum = sum + state;
    most = most.maximum(state);
  }
  Matrix pooled = Matrix::side_by_side(std::array{sum * (1 / static_cast<double>(states.size())), most, sum});
  for (const char* name : std::span(PowerNetwork::readout).first(PowerNetwork::readout.size() - 1))
    pooled = tape.layer(name, pooled).tanh();
  return tape.layer(PowerNetwork::readout.back(), pooled);
}

}  // namespace wattle::train
