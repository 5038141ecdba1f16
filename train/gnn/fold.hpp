#pragma once

#include "models/power_network.hpp"
#include "train/gnn/baselines.hpp"
#include "train/parameters.hpp"

namespace wattle::train {

/// One network, and the recordings that it learns from. Those must outlast it.
class Fold {
 public:
  struct Machine {
    Cores cores;
    PowerCurve curve;
    LinearPower linear;
    RootPower by_cycles;
    RootPower by_busy;
    std::vector<std::size_t> recordings;
  };

  Fold(std::span<const Recording* const> recordings, Random random);
  Fold(const Fold&) = delete;
  Fold& operator=(const Fold&) = delete;

  /// One update, of which `count` is the number. Gives its loss.
  double learn(Random& random, double learning_rate, int count);

  /// Null if it has no frames of that machine.
  [[nodiscard]] const Machine* machine(const std::string& name) const;
  [[nodiscard]] const models::PowerNetwork::Experience& experience() const { return experience_; }

  Parameters parameters;
  Adam optimiser;

 private:
  struct Example {
    models::PowerGraph graph;
    FramePower power;
    const Machine* machine;
    const Frame* frame;
  };

  [[nodiscard]] const Example& any_of(std::size_t recording, Random& random) const;
  [[nodiscard]] Example with_prior(const Example& real, models::NodeSet nodes, Random& random) const;
  void note_range(const models::PowerGraph& graph);

  std::map<std::string, Machine> machines_;
  std::vector<std::vector<Example>> examples_;  ///< By recording.
  models::PowerNetwork::Experience experience_;
};

}  // namespace wattle::train
