#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "models/weights.hpp"
#include "tests/support/check.hpp"
#include "tests/support/weights.hpp"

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

TEST_CASE("a layer gives the plain sums to the bit, whatever the vectors") {
  constexpr std::size_t inputs = 21;
  constexpr std::size_t outputs = 39;
  constexpr std::size_t rows = 5;
  Random random{1};
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.uniform(-1, 1));
    return values;
  };
  const Tensor weight{{outputs, inputs}, draw(outputs * inputs)};
  const Tensor bias{{outputs}, draw(outputs)};
  const std::vector<float> given = draw(rows * inputs);

  std::vector<float> expected(rows * DenseLayer::padded(outputs));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t output = 0; output < outputs; ++output) {
      float& sum = expected[row * DenseLayer::padded(outputs) + output] = bias.values[output];
      for (std::size_t input = 0; input < inputs; ++input) {
        const volatile float product = weight.values[output * inputs + input] * given[row * inputs + input];
        sum += product;
      }
    }
  }
  for (const auto vectors : {DenseLayer::Vectors::baseline, DenseLayer::Vectors::widest}) {
    std::vector<float> result(expected.size());
    DenseLayer(weight, bias).apply(given, result, vectors);
    CHECK(result == expected);
  }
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

TEST_CASE("weights of version 1 compute what they did, and ignore the inputs that came later") {
  const Weights whole = must(shipped_weights());
  TensorFile file = must(read_safetensors(save_weights(*whole), qmix_weights));
  Tensor& encode = file.tensors.at("encode.weight");
  encode = {{AgentNetwork::width, 21}, test::narrowed(encode.values)};
  const Weights old = must(load_weights(write_safetensors(file, {.name = "qmix-weights", .version = 1})));

  std::vector<float> observation(AgentNetwork::inputs, 0.5);
  const auto values_of = [&](const Weights& weights) {
    std::vector<float> memory(AgentNetwork::width);
    return weights->step(observation, memory);
  };
  const std::vector<float> before = values_of(old);
  CHECK(before != values_of(whole));
  std::fill(observation.begin() + 21, observation.end(), 0.0F);
  CHECK(before == values_of(whole));
  CHECK_FALSE(load_weights(write_safetensors(file, qmix_weights)));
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
