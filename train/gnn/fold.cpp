#include "train/gnn/fold.hpp"

#include <algorithm>

#include "train/gnn/network.hpp"

namespace wattle::train {
namespace {

using models::NodeSet;
using models::PowerGraph;
using models::PowerNetwork;

constexpr std::size_t batch_size = 64;
/// In peaks of the machine. A greater error counts linearly, so that a stray reading bends little.
constexpr double usual_error = 0.05;
/// With few workloads, the network learns to tell them apart, and says little of the next one. So it is drawn
/// towards `RootPower`, which weighs as much as this number of a machine's own workloads.
constexpr double prior_workloads = 15;

/// The network must do with whatever sensors a host has, and the coordinator knows only a few.
NodeSet some_of(NodeSet nodes, Random& random) {
  constexpr double share_of_signatures = 0.25;
  constexpr double chance_to_drop = 0.2;
  if (random.chance(share_of_signatures)) return nodes & models::signature_nodes;
  for (std::size_t node = 0; node < models::node_count; ++node)
    if (!models::essential_nodes[node] && random.chance(chance_to_drop)) nodes.reset(node);
  return nodes;
}

}  // namespace

Fold::Fold(std::span<const Recording* const> recordings, Random random) {
  std::map<std::string, std::vector<const Recording*>> by_machine;
  for (const Recording* recording : recordings) by_machine[recording->machine].push_back(recording);
  for (const auto& [name, own] : by_machine)
    machines_.emplace(name, Machine{own[0]->frames[0].frame.cores, fit_curve(own), LinearPower(own),
                                    RootPower(own, Metric::cycles), RootPower(own, Metric::cpu_busy)});
  if (const Machine& first = machines_.begin()->second; machines_.size() == 1)
    experience_.machine = {first.cores, first.curve};

  for (const Recording* recording : recordings) {
    Machine& machine = machines_.at(recording->machine);
    machine.recordings.push_back(examples_.size());
    std::vector<Example>& examples = examples_.emplace_back();
    for (const auto& [frame, power] : recording->frames)
      note_range(
          examples.emplace_back(Example{models::graph_of(frame, machine.curve), power, &machine, &frame})
              .graph);
  }
  parameters = random_parameters(PowerNetwork::layout(experience_.nodes), random);
  optimiser = {zeros_like(parameters), zeros_like(parameters)};
  // So it begins as the curve.
  for (const char* part : {".weight", ".bias"})
    std::ranges::fill(parameters[PowerNetwork::readout.back() + std::string(part)].values, 0.0F);
}

void Fold::note_range(const PowerGraph& graph) {
  for (std::size_t node = 0; node < models::node_count; ++node) {
    if (!graph.nodes[node]) continue;
    auto& lowest = experience_.lowest.of[node];
    auto& highest = experience_.highest.of[node];
    if (!experience_.nodes[node]) lowest = highest = graph.of[node];
    for (std::size_t i = 0; i < PowerGraph::features; ++i) {
      lowest[i] = std::min(lowest[i], graph.of[node][i]);
      highest[i] = std::max(highest[i], graph.of[node][i]);
    }
  }
  experience_.nodes |= graph.nodes;
}

const Fold::Example& Fold::any_of(std::size_t recording, Random& random) const {
  return examples_[recording][random.below(examples_[recording].size())];
}

/// Its watts move towards the prior's. Some go all the way, and then take their other metrics from any
/// frames.
Fold::Example Fold::with_prior(const Example& real, NodeSet nodes, Random& random) const {
  const Machine& machine = *real.machine;
  const bool has_counters = nodes[models::counters_node];
  const double doubt = prior_workloads / (prior_workloads + static_cast<double>(machine.recordings.size()));
  const bool is_made_up = random.chance(doubt / 2);
  Frame frame = *real.frame;
  for (std::size_t metric = 0; metric < metric_names.size() && is_made_up; ++metric) {
    const Frame& other = *any_of(machine.recordings[random.below(machine.recordings.size())], random).frame;
    if (static_cast<Metric>(metric) != (has_counters ? Metric::cycles : Metric::cpu_busy) &&
        other.metrics[metric])
      frame.metrics[metric] = other.metrics[metric];
  }
  const Watts prior = (has_counters ? machine.by_cycles : machine.by_busy).at(frame);
  const Watts shift = (prior - real.power.mean) * (is_made_up ? 1 : doubt);
  return {models::graph_of(frame, machine.curve),
          {real.power.least + shift, real.power.mean + shift, real.power.most + shift}};
}

double Fold::learn(Random& random, double learning_rate, int count) {
  const Example& first = any_of(random.below(examples_.size()), random);
  const NodeSet nodes = some_of(first.graph.nodes, random);
  std::vector<PowerGraph> graphs;
  models::Rows wanted{3};
  for (std::size_t draw = 0; draw < batch_size; ++draw) {
    const Example& real = draw == 0 ? first : any_of(random.below(examples_.size()), random);
    if ((real.graph.nodes & nodes) != nodes) continue;
    const Example example = with_prior(real, nodes, random);
    const PowerGraph& graph = graphs.emplace_back(example.graph);
    for (const Watts watts : {example.power.least, example.power.mean, example.power.most})
      wanted.values.push_back(static_cast<float>((watts - graph.expected) / graph.peak));
  }
  Tape tape(parameters);
  const Lesson lesson = tape.learn_from((power_offsets(tape, experience_, graphs, nodes) * (1 / usual_error))
                                            .huber_loss(Matrix(wanted) * (1 / usual_error)));
  optimiser.update(parameters, lesson.gradients, learning_rate, count);
  return lesson.loss;
}

const Fold::Machine* Fold::machine(const std::string& name) const {
  const auto found = machines_.find(name);
  return found == machines_.end() ? nullptr : &found->second;
}

}  // namespace wattle::train
