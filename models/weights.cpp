#include "models/weights.hpp"

namespace wattle::models {

std::vector<float> widened_from_version_1(std::span<const float> rows) {
  std::vector<float> wide;
  for (; rows.size() >= inputs_of_version_1; rows = rows.subspan(inputs_of_version_1)) {
    wide.insert(wide.end(), rows.begin(), rows.begin() + inputs_of_version_1);
    wide.resize(wide.size() + AgentNetwork::inputs - inputs_of_version_1);
  }
  return wide;
}

void widen_from_version_1(Tensor& weight) {
  if (weight.shape != std::vector<std::int64_t>{AgentNetwork::width, inputs_of_version_1}) return;
  weight = {{AgentNetwork::width, AgentNetwork::inputs}, widened_from_version_1(weight.values)};
}

Result<Weights> load_weights(std::string_view bytes) {
  auto file = read_safetensors(bytes, qmix_weights);
  if (!file) return fail(file.error());
  const std::string_view observation = file->note("observation");
  const std::string_view actions = file->note("actions");
  if ((observation != "extended" && observation != "published") ||
      (actions != "levels" && actions != "steps"))
    return fail("the weights do not fit the agent network",
                "their metadata names an unknown observation or set of actions",
                "make them with wattle-train qmix");
  if (file->version == 1) {
    for (auto& entry : file->tensors) widen_from_version_1(entry.second);
  }
  QmixDesign design;
  if (observation == "published") design.observation = QmixDesign::Observation::published;
  if (actions == "steps") design.actions = QmixDesign::Actions::steps;
  return AgentNetwork::create(std::move(file->tensors), design);
}

Result<Weights> shipped_weights() { return load_weights(embedded_qmix_weights()); }

std::string save_weights(const AgentNetwork& network, std::map<std::string, std::string> notes) {
  const QmixDesign design = network.design();
  notes["observation"] = design.observation == QmixDesign::Observation::extended ? "extended" : "published";
  notes["actions"] = design.actions == QmixDesign::Actions::levels ? "levels" : "steps";
  return write_safetensors({.metadata = std::move(notes), .tensors = network.tensors()}, qmix_weights);
}

}  // namespace wattle::models
