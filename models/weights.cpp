#include "models/weights.hpp"

namespace wattle::models {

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
