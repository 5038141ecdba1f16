// What decides on a cluster is computed with Eigen, and what is trained with LibTorch.

#include <cmath>

#include "models/floats.hpp"
#include "models/library.hpp"
#include "tests/support/check.hpp"
#include "train/gnn/network.hpp"
#include "train/odts/learner.hpp"
#include "train/unreal/rollout.hpp"

namespace wattle::train {
namespace {

using models::PowerGraph;
using models::PowerNetwork;

constexpr float tolerance = 1e-4F;

void check_close(std::span<const float> eigen, std::span<const float> torch) {
  REQUIRE(eigen.size() == torch.size());
  for (std::size_t i = 0; i < eigen.size(); ++i) CHECK(std::abs(eigen[i] - torch[i]) <= tolerance);
}

/// Otherwise two networks that both say nothing would agree.
void check_varied(std::span<const float> values) {
  const auto [least, most] = std::ranges::minmax(values);
  CHECK(most - least > 100 * tolerance);
}

template <class Record>
std::vector<Record> random_records(std::size_t count, Random& random) {
  models::Tensor tensor = models::tensor_of(std::vector<Record>(count));
  for (float& value : tensor.values) value = static_cast<float>(random.uniform());
  return *models::records_in<Record>(tensor);
}

/// Larger than those that training begins from, so that every layer matters.
Parameters lively_parameters(const models::Layout& layout, Random& random) {
  Parameters parameters = random_parameters(layout, random);
  for (auto& entry : parameters)
    for (float& value : entry.second.values) value *= 2;
  return parameters;
}

TEST_CASE("both forward passes of ODTS agree") {
  Random random{1};
  const auto& shipped = *models::Library().odts();
  for (const Parameters& parameters : {lively_parameters(models::OdtsNetwork::layout(), random),
                                       shipped.assignment.tensors(), shipped.migration.tensors()}) {
    const auto state = random_records<models::OdtsState>(1, random).front();
    const auto options = random_records<models::OdtsOption>(37, random);
    Tape tape(parameters);
    const std::vector<float> values = models::OdtsNetwork(parameters).values(state, options);
    check_close(values, odts_values(tape, std::vector(options.size(), state), options).rows().values);
    check_varied(values);
  }
}

TEST_CASE("both forward passes of the power network agree, whichever nodes a host has") {
  Random random{2};
  PowerNetwork::Experience experience{.nodes = ~models::NodeSet()};
  for (auto& features : experience.highest.of) features.fill(1);
  const Parameters parameters = lively_parameters(PowerNetwork::layout(experience.nodes), random);
  const PowerNetwork network =
      *test::must(PowerNetwork::load(PowerNetwork::save(parameters, experience, {})));
  std::vector<PowerGraph> graphs(9);
  for (PowerGraph& graph : graphs) graph.of = random_records<decltype(graph.of)>(1, random).front();

  for (const models::NodeSet nodes : {experience.nodes, models::signature_nodes, models::essential_nodes}) {
    Tape tape(parameters);
    const models::Rows offsets = network.offsets(graphs, nodes);
    check_close(offsets.values, power_offsets(tape, experience, graphs, nodes).rows().values);
    check_varied(offsets.values);
  }
}

TEST_CASE("both forward passes of UNREAL-CP agree, with some hosts left out") {
  Random random{3};
  const Parameters parameters = lively_parameters(models::UnrealNetwork::layout(), random);
  std::vector<GroupWorld::Choices> steps = random_records<GroupWorld::Choices>(6, random);
  for (std::size_t step = 0; step < steps.size(); ++step)
    for (std::size_t host = 0; host < GroupWorld::hosts; ++host) steps[step].fits[host] = host < step ? 0 : 1;
  Tape tape(parameters);
  const UnrealOutputs torch = unreal_outputs(tape, steps);
  const models::Rows hosts = torch.hosts.in_rows_of(GroupWorld::hosts * models::UnrealNetwork::heads).rows();

  for (std::size_t step = 0; step < steps.size(); ++step) {
    const auto eigen =
        models::UnrealNetwork(parameters).judge(std::span(steps[step].prospects).subspan(step));
    check_close(eigen.hosts.values, hosts.row(step).subspan(step * models::UnrealNetwork::heads));
    check_close({&eigen.value, 1}, torch.values.rows().row(step));
    check_varied(eigen.hosts.values);
  }
}

}  // namespace
}  // namespace wattle::train
