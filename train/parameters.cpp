#include "train/parameters.hpp"

#include <algorithm>
#include <cmath>

#include "train/episodes.hpp"

namespace wattle::train {
namespace {

using models::AgentNetwork;

constexpr double mean_decay = 0.9;
constexpr double square_decay = 0.999;
constexpr double most_gradient_norm = 1;

void add_layer(Parameters& parameters, const std::string& name, std::int64_t from, std::int64_t to,
               Random& random) {
  const double bound = 1 / std::sqrt(static_cast<double>(from));
  const auto draw = [&](std::int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
    return values;
  };
  parameters[name + ".weight"] = {{to, from}, draw(to * from)};
  parameters[name + ".bias"] = {{to}, draw(to)};
}

double norm_of(const Parameters& tensors) {
  double sum = 0;
  for (const auto& entry : tensors)
    for (const double value : entry.second.values) sum += value * value;
  return std::sqrt(sum);
}

}  // namespace

Parameters random_parameters(const models::Layout& layout, Random& random) {
  Parameters parameters;
  for (const auto& [name, shape] : layout)
    if (shape.size() == 2) add_layer(parameters, name.substr(0, name.rfind('.')), shape[1], shape[0], random);
  return parameters;
}

Parameters initial_parameters(std::uint64_t seed) {
  Random random = random_for(Purpose::initial_weights, seed);
  Parameters parameters = random_parameters(AgentNetwork::layout(), random);

  constexpr std::int64_t width = AgentNetwork::width;
  add_layer(parameters, "mixer.encode", AgentNetwork::inputs, width, random);
  add_layer(parameters, "mixer.state", width, width, random);
  add_layer(parameters, "mixer.agent_weights", 2 * width, mixer_width, random);
  add_layer(parameters, "mixer.hidden_bias", width, mixer_width, random);
  add_layer(parameters, "mixer.hidden_weights", width, mixer_width, random);
  add_layer(parameters, "mixer.value", width, 1, random);
  return parameters;
}

Parameters zeros_like(Parameters parameters) {
  for (auto& entry : parameters) std::ranges::fill(entry.second.values, 0.0F);
  return parameters;
}

models::Weights agent_network_of(const Parameters& parameters, models::QmixDesign design) {
  Parameters own;
  for (const auto& entry : AgentNetwork::layout()) own[entry.first] = parameters.at(entry.first);
  return AgentNetwork::create(std::move(own), design).value();
}

void Adam::update(Parameters& parameters, const Parameters& gradients, double learning_rate, int count) {
  const double cap = most_gradient_norm / std::max(norm_of(gradients), most_gradient_norm);
  const double step =
      learning_rate * std::sqrt(1 - std::pow(square_decay, count)) / (1 - std::pow(mean_decay, count));
  for (auto& [name, tensor] : parameters) {
    const std::vector<float>& gradient = gradients.at(name).values;
    std::vector<float>& first = mean.at(name).values;
    std::vector<float>& second = square.at(name).values;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      const double slope = gradient[i] * cap;
      first[i] = static_cast<float>(mean_decay * first[i] + (1 - mean_decay) * slope);
      second[i] = static_cast<float>(square_decay * second[i] + (1 - square_decay) * slope * slope);
      tensor.values[i] -= static_cast<float>(step * first[i] / (std::sqrt(second[i]) + 1e-8));
    }
  }
}

void rms_prop(Parameters& parameters, Parameters& square, const Parameters& gradients, double learning_rate) {
  constexpr float decay = 0.99F;
  // It keeps a mean that decays from becoming denormal, and so very slow.
  constexpr float least_square = 1e-12F;
  const auto step = static_cast<float>(learning_rate);
  for (auto& [name, tensor] : parameters) {
    const std::vector<float>& gradient = gradients.at(name).values;
    std::vector<float>& mean = square.at(name).values;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      mean[i] = std::max(decay * mean[i] + (1 - decay) * gradient[i] * gradient[i], least_square);
      tensor.values[i] -= step * gradient[i] / std::sqrt(mean[i]);
    }
  }
}

}  // namespace wattle::train
