#include <algorithm>
#include <cmath>

#include "models/weights.hpp"
#include "tests/support/check.hpp"

namespace wattle::models {
namespace {

using test::contains;
using test::must;

/// The first container's Q values on a fresh host. Each container observes one number in all its inputs.
std::vector<float> first_values(const std::vector<float>& containers) {
  std::vector<float> observations;
  for (const float value : containers) observations.insert(observations.end(), AgentNetwork::inputs, value);
  std::vector<float> memory(containers.size() * AgentNetwork::width);
  std::vector<float> values = must(shipped_weights())->step(observations, memory);
  values.resize(AgentNetwork::actions);
  return values;
}

bool alike(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(a, b, [](float x, float y) { return std::abs(x - y) < 1e-4; });
}

TEST_CASE("a container's values depend on the others, but not on their order") {
  CHECK(alike(first_values({0.5, 0.1F, 0.9F}), first_values({0.5, 0.9F, 0.1F})));
  CHECK_FALSE(alike(first_values({0.5, 0.1F, 0.9F}), first_values({0.5, 0.1F, 0.2F})));
}

TEST_CASE("the network remembers") {
  const Weights weights = must(shipped_weights());
  const std::vector<float> observation(AgentNetwork::inputs, 0.5);
  std::vector<float> memory(AgentNetwork::width);
  const std::vector<float> first = weights->step(observation, memory);
  CHECK_FALSE(alike(first, weights->step(observation, memory)));
}

TEST_CASE("saved weights keep their tensors and their design") {
  const QmixDesign design{QmixDesign::Observation::published, QmixDesign::Actions::steps};
  const Weights weights = must(AgentNetwork::create(must(shipped_weights())->tensors(), design));
  const Weights loaded = must(load_weights(save_weights(*weights)));
  CHECK(loaded->tensors() == weights->tensors());
  CHECK(loaded->design() == design);
}

TEST_CASE("weights of another network are refused") {
  TensorFile file = must(read_safetensors(save_weights(*must(shipped_weights())), qmix_weights));
  std::string cause;
  SUBCASE("a missing tensor") {
    file.tensors.erase("join.bias");
    cause = "join.bias is missing";
  }
  SUBCASE("a transposed tensor") {
    std::ranges::reverse(file.tensors["head.weight"].shape);
    cause = "head.weight must have the shape 7x64";
  }
  SUBCASE("one tensor more") {
    file.tensors["extra"] = {{1}, {0}};
    cause = "does not know";
  }
  SUBCASE("other actions") {
    file.metadata["actions"] = "leaps";
    cause = "unknown observation or set of actions";
  }
  const auto weights = load_weights(write_safetensors(file, qmix_weights));
  REQUIRE_FALSE(weights);
  CHECK(contains(describe(weights.error()), cause));
}

}  // namespace
}  // namespace wattle::models
