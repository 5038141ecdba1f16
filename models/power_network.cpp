#include "models/power_network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/floats.hpp"

namespace wattle::models {
namespace {

/// So that a layer's inputs and outputs stay in the processor's first cache.
constexpr std::size_t graphs_at_once = 64;

struct Range {
  std::array<float, PowerGraph::features> lowest;
  std::array<float, PowerGraph::features> highest;
};
struct MachineRow {
  float cores, idle, cpu, cpu_squared;
};

std::vector<std::size_t> members_of(NodeSet nodes) {
  std::vector<std::size_t> members;
  for (std::size_t node = 0; node < node_count; ++node)
    if (nodes[node]) members.push_back(node);
  return members;
}

Tensor take(Tensors& tensors, const std::string& name) {
  auto entry = tensors.extract(name);
  return entry ? std::move(entry.mapped()) : Tensor{};
}

std::optional<PowerNetwork::Experience> take_experience(Tensors& tensors) {
  const auto ranges = records_in<Range>(take(tensors, "ranges"));
  const auto machine = records_in<MachineRow>(take(tensors, "machine"));
  if (!ranges || ranges->size() != node_count || !machine) return std::nullopt;
  PowerNetwork::Experience experience{.nodes = essential_nodes};
  for (std::size_t node = 0; node < node_count; ++node) {
    if (tensors.contains(PowerNetwork::embedding_of(node) + ".bias")) experience.nodes.set(node);
    experience.lowest.of[node] = (*ranges)[node].lowest;
    experience.highest.of[node] = (*ranges)[node].highest;
  }
  for (const MachineRow& row : *machine)
    experience.machine = {to_cores(std::clamp(row.cores, 0.0F, 1e6F)),
                          {Watts{row.idle}, Watts{row.cpu}, Watts{row.cpu_squared}}};
  return experience;
}

}  // namespace

Rows PowerNetwork::Experience::inputs(std::span<const PowerGraph> graphs, std::size_t node) const {
  // A narrower range is noise, and is not blown up.
  constexpr float least_range = 0.2F;
  const auto& low = lowest.of[node];
  const auto& high = highest.of[node];
  Rows rows{PowerGraph::features};
  rows.values.reserve(graphs.size() * PowerGraph::features);
  for (const PowerGraph& graph : graphs) {
    for (std::size_t i = 0; i < PowerGraph::features; ++i) {
      const float held = std::min(std::max(graph.of[node][i], low[i]), high[i]);
      rows.values.push_back(2 * (2 * held - low[i] - high[i]) / std::max(high[i] - low[i], least_range));
    }
  }
  return rows;
}

std::string PowerNetwork::embedding_of(std::size_t node) { return fmt::format("{}.embed", node_names[node]); }

std::string PowerNetwork::name_of(std::size_t layer, std::size_t node, std::string_view part) {
  return fmt::format("{}.{}.{}", layer, node_names[node], part);
}

std::string PowerNetwork::name_of(std::size_t layer, std::size_t from, std::size_t to,
                                  std::string_view part) {
  return fmt::format("{}.{}>{}.{}", layer, node_names[from], node_names[to], part);
}

Layout PowerNetwork::layout(NodeSet nodes) {
  Layout all;
  for (const std::size_t node : members_of(nodes)) {
    add_layer(all, embedding_of(node), PowerGraph::features, width);
    for (std::size_t layer = 0; layer < depth; ++layer) {
      for (const char* part : {"key", "query", "value", "output"})
        add_layer(all, name_of(layer, node, part), width, width);
      for (const std::size_t from : members_of(nodes)) {
        if (!are_joined(from, node)) continue;
        add_layer(all, name_of(layer, from, node, "attention"), width, width);
        add_layer(all, name_of(layer, from, node, "message"), width, width);
      }
    }
  }
  constexpr std::array<std::int64_t, readout.size() + 1> widths{3 * width, 32, 16, 8, 3};
  for (std::size_t i = 0; i < readout.size(); ++i) add_layer(all, readout[i], widths[i], widths[i + 1]);
  return all;
}

Result<std::shared_ptr<const PowerNetwork>> PowerNetwork::load(std::string_view bytes) {
  auto file = read_safetensors(bytes, gnn_weights);
  if (!file) return fail(file.error());
  const auto experience = take_experience(file->tensors);
  if (!experience)
    return fail("not a usable gnn-weights file", "it does not say what it was trained on",
                "make a new one with wattle-train");
  return check_layout(file->tensors, layout(experience->nodes), gnn_weights).map([&] {
    return std::make_shared<const PowerNetwork>(file->tensors, *experience);
  });
}

std::string PowerNetwork::save(Tensors tensors, const Experience& experience,
                               std::map<std::string, std::string> notes) {
  std::vector<Range> ranges(node_count);
  for (std::size_t node = 0; node < node_count; ++node)
    ranges[node] = {experience.lowest.of[node], experience.highest.of[node]};
  std::vector<MachineRow> machine;
  if (experience.machine) {
    const auto& [cores, curve] = *experience.machine;
    machine.push_back({static_cast<float>(core_count(cores)), static_cast<float>(curve.idle.value),
                       static_cast<float>(curve.cpu.value), static_cast<float>(curve.cpu_squared.value)});
  }
  tensors["ranges"] = tensor_of(ranges);
  tensors["machine"] = tensor_of(machine);
  return write_safetensors({.metadata = std::move(notes), .tensors = std::move(tensors)}, gnn_weights);
}

PowerNetwork::PowerNetwork(const Tensors& tensors, const Experience& experience) : experience_(experience) {
  const std::vector<std::size_t> members = members_of(experience.nodes);
  for (const std::size_t node : members) {
    Node& own = nodes_[node].emplace(Node{Layer(tensors, embedding_of(node))});
    for (std::size_t layer = 0; layer < depth; ++layer) {
      const auto part = [&](const char* name) { return Layer(tensors, name_of(layer, node, name)); };
      Stage& stage =
          own.stages.emplace_back(Stage{part("key"), part("query"), part("value"), part("output")});
      for (const std::size_t from : members) {
        if (!are_joined(from, node)) continue;
        stage.edges.push_back({from, Layer(tensors, name_of(layer, from, node, "attention")),
                               Layer(tensors, name_of(layer, from, node, "message"))});
      }
    }
  }
  for (const char* name : readout) readout_.emplace_back(tensors, name);
}

PowerNetwork::States PowerNetwork::transform(const States& states, NodeSet nodes, std::size_t layer) const {
  const auto stage_of = [&](std::size_t node) -> const Stage& { return nodes_[node]->stages[layer]; };
  const std::vector<std::size_t> members = members_of(nodes);
  States values;
  for (const std::size_t node : members) values[node] = stage_of(node).value(states[node]);

  States next;
  for (const std::size_t node : members) {
    const Stage& stage = stage_of(node);
    const auto sources =
        std::ranges::count_if(stage.edges, [&](const Edge& edge) { return nodes[edge.from]; });
    std::vector<Rows> keys;
    std::vector<Rows> messages;
    for (const Edge& edge : stage.edges) {
      if (!nodes[edge.from]) continue;
      messages.push_back(edge.message(values[edge.from]));
      // A single source gets all the attention, whatever its key.
      if (sources > 1) keys.push_back(edge.attention(stage_of(edge.from).key(states[edge.from])));
    }
    Rows heard =
        sources > 1 ? attend(stage.query(states[node]), keys, messages, heads) : std::move(messages[0]);
    next[node] = stage.output(relu(std::move(heard))) + states[node];
  }
  return next;
}

Rows PowerNetwork::offsets(std::span<const PowerGraph> graphs, NodeSet nodes) const {
  const std::vector<std::size_t> members = members_of(nodes);
  States states;
  for (const std::size_t node : members) states[node] = nodes_[node]->embed(experience_.inputs(graphs, node));
  for (std::size_t layer = 0; layer < depth; ++layer) states = transform(states, nodes, layer);

  Rows sum = states[0];
  Rows most = states[0];
  for (const std::size_t node : std::span(members).subspan(1)) {
    sum = std::move(sum) + states[node];
    most = maximum(std::move(most), states[node]);
  }
  Rows pooled =
      side_by_side(std::array{sum * (1 / static_cast<float>(members.size())), std::move(most), sum});
  for (const Layer& layer : std::span(readout_).first(readout.size() - 1)) pooled = tanh(layer(pooled));
  return readout_.back()(pooled);
}

std::vector<FramePower> PowerNetwork::predict(std::span<const PowerGraph> graphs) const {
  NodeSet nodes = experience_.nodes;
  for (const PowerGraph& graph : graphs) nodes &= graph.nodes;
  std::vector<FramePower> powers;
  powers.reserve(graphs.size());
  while (!graphs.empty()) {
    const auto some = graphs.first(std::min(graphs.size(), graphs_at_once));
    const Rows found = offsets(some, nodes | essential_nodes);
    for (std::size_t row = 0; row < some.size(); ++row) {
      // Whatever the weights are, the result is finite and within a factor of three of the curve.
      const auto watts = [&, &graph = some[row]](std::size_t column) {
        const Watts raw = graph.expected + graph.peak * found.row(row)[column];
        return std::isfinite(raw.value)
                   ? std::min(std::max(raw, graph.expected * (1.0 / 3)), graph.expected * 3)
                   : graph.expected;
      };
      const Watts mean = watts(1);
      powers.push_back({std::min(watts(0), mean), mean, std::max(watts(2), mean)});
    }
    graphs = graphs.subspan(some.size());
  }
  return powers;
}

}  // namespace wattle::models
