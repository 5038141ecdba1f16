#pragma once

#include <memory>
#include <optional>

#include "models/layers.hpp"
#include "models/power_graph.hpp"

namespace wattle::models {

inline constexpr FileKind gnn_weights{.name = "gnn-weights", .version = 1, .max_bytes = 4 << 20};

/// Predicts a frame's watts, after Raith et al.: two layers of the heterogeneous graph transformer of Hu et
/// al., pooling by mean, maximum and sum, and four linear layers.
class PowerNetwork {
 public:
  static constexpr std::size_t width = 16;
  static constexpr std::size_t heads = 2;
  static constexpr std::size_t depth = 2;
  static constexpr std::array<const char*, 4> readout{"readout0", "readout1", "readout2", "readout3"};

  /// What it keeps of the frames that it was trained on.
  struct Experience {
    NodeSet nodes;  ///< It passes over all others.
    /// Features are held within these, as it can say nothing of what lies beyond.
    PowerGraph lowest;
    PowerGraph highest;
    /// If all frames came from one machine.
    std::optional<std::pair<Cores, PowerCurve>> machine;

    /// The node's features, with that range spread from -2 to 2.
    [[nodiscard]] Rows inputs(std::span<const PowerGraph> graphs, std::size_t node) const;
  };

  static std::string embedding_of(std::size_t node);
  /// "1.cpu.key", and "1.cpu>host.message" for an edge.
  static std::string name_of(std::size_t layer, std::size_t node, std::string_view part);
  static std::string name_of(std::size_t layer, std::size_t from, std::size_t to, std::string_view part);
  static Layout layout(NodeSet nodes);
  static Result<std::shared_ptr<const PowerNetwork>> load(std::string_view bytes);
  static std::string save(Tensors tensors, const Experience& experience,
                          std::map<std::string, std::string> notes);

  PowerNetwork(const Tensors& tensors, const Experience& experience);

  /// From the nodes that all of the graphs have.
  [[nodiscard]] std::vector<FramePower> predict(std::span<const PowerGraph> graphs) const;
  /// The last layer's own output: a row of least, mean and most for each graph.
  [[nodiscard]] Rows offsets(std::span<const PowerGraph> graphs, NodeSet nodes) const;
  [[nodiscard]] const Experience& experience() const { return experience_; }

 private:
  struct Edge {
    std::size_t from;
    Layer attention;
    Layer message;
  };
  struct Stage {
    Layer key;
    Layer query;
    Layer value;
    Layer output;
    std::vector<Edge> edges;  ///< Those that end here.
  };
  struct Node {
    Layer embed;
    std::vector<Stage> stages;
  };
  using States = std::array<Rows, node_count>;

  [[nodiscard]] States transform(const States& states, NodeSet nodes, std::size_t layer) const;

  Experience experience_;
  std::array<std::optional<Node>, node_count> nodes_;
  std::vector<Layer> readout_;
};

}  // namespace wattle::models
