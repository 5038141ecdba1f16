#include <algorithm>
#include <cmath>

#include "tests/support/check.hpp"
#include "train/curriculum.hpp"
#include "train/torch_networks.hpp"

namespace wattle::train {
namespace {

using models::AgentNetwork;

/// Real episodes, in which containers come and go.
struct Episodes {
  Episodes() {
    for (std::uint64_t i = 0; i < 12; ++i) {
      Random random{i};
      all.push_back(explore(training_episode(random), test::must(models::shipped_weights()), Reward::shaped,
                            0.5, random));
    }
  }

  [[nodiscard]] Batch batch() const {
    std::vector<const Experience*> pointers;
    pointers.reserve(all.size());
    for (const Experience& episode : all) pointers.push_back(&episode);
    return Batch(pointers);
  }

  std::vector<Experience> all;
};

/// Step by step, as an agent runs it.
void append_eigen_values(const AgentNetwork& network, const Experience& episode, std::vector<float>& values) {
  std::map<float, std::array<float, AgentNetwork::width>> memories;
  std::size_t first_row = 0;
  for (const float count : episode.row_counts) {
    const auto containers = std::span(episode.containers).subspan(first_row, static_cast<std::size_t>(count));
    std::vector<float> memory;
    for (const float id : containers) memory.insert(memory.end(), memories[id].begin(), memories[id].end());
    const std::vector<float> step =
        network.step(std::span(episode.observations)
                         .subspan(first_row * AgentNetwork::inputs, containers.size() * AgentNetwork::inputs),
                     memory);
    values.insert(values.end(), step.begin(), step.end());
    for (std::size_t i = 0; i < containers.size(); ++i)
      std::copy_n(&memory[i * AgentNetwork::width], AgentNetwork::width, memories[containers[i]].begin());
    first_row += containers.size();
  }
}

TEST_CASE_FIXTURE(Episodes, "Eigen and LibTorch agree within 1e-4 over whole episodes") {
  models::Weights weights;
  SUBCASE("shipped weights") { weights = test::must(models::shipped_weights()); }
  SUBCASE("random weights") { weights = agent_network_of(initial_parameters(5), {}); }

  REQUIRE(batch().containers_at_age.size() >= 20);
  const std::vector<float> torch = agent_values(weights->tensors(), batch());
  std::vector<float> eigen;
  for (const Experience& episode : all) append_eigen_values(*weights, episode, eigen);

  REQUIRE(eigen.size() == torch.size());
  std::size_t apart = 0;
  for (std::size_t i = 0; i < eigen.size(); ++i) apart += std::abs(eigen[i] - torch[i]) < 1e-4 ? 0 : 1;
  CHECK(apart == 0);
}

TEST_CASE_FIXTURE(Episodes, "a higher value for one agent raises its host's value and no other") {
  const Batch rows = batch();
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Parameters parameters = initial_parameters(seed);
    Random random{seed};
    std::vector<float> values(rows.actions.size());
    for (float& value : values) value = static_cast<float>(random.uniform(-5, 5));
    std::vector<float> before = mixed_values(parameters, rows, values);

    const std::size_t row = random.below(values.size());
    values[row] += 1;
    const std::vector<float> after = mixed_values(parameters, rows, values);
    const std::int64_t step = rows.step_of_row[row];
    CHECK(after[step] > before[step]);
    before[step] = after[step];
    CHECK(after == before);
  }
}

TEST_CASE_FIXTURE(Episodes, "updates fit the online networks to the targets") {
  const Parameters target = initial_parameters(1);
  Parameters online = target;
  Adam optimiser{zeros_like(online), zeros_like(online)};
  const double first_loss = learn_from(batch(), online, target).loss;
  for (int count = 1; count <= 60; ++count)
    optimiser.update(online, learn_from(batch(), online, target).gradients, 0.005, count);
  CHECK(learn_from(batch(), online, target).loss < first_loss / 2);
}

}  // namespace
}  // namespace wattle::train
