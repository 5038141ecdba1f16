#pragma once

#include <map>
#include <string>
#include <string_view>

#include "models/agent_network.hpp"

namespace wattle::models {

inline constexpr FileKind qmix_weights{.name = "qmix-weights", .version = 2, .max_bytes = 4 << 20};

/// Version 1 had the first 21 inputs.
inline constexpr std::size_t inputs_of_version_1 = 21;

/// Rows of that length, with zeros for the later inputs. A network so widened computes what it did before.
std::vector<float> widened_from_version_1(std::span<const float> rows);
/// The same for a layer that reads the inputs. Any other tensor is left as it is.
void widen_from_version_1(Tensor& weight);

/// From the bytes of a weights file, which may be up to `qmix_weights.max_bytes` long.
Result<Weights> load_weights(std::string_view bytes);
/// models/qmix.safetensors, as the build embedded it.
std::string_view embedded_qmix_weights();
Result<Weights> shipped_weights();
/// `notes` go into the metadata, to say where the weights came from.
std::string save_weights(const AgentNetwork& network, std::map<std::string, std::string> notes = {});

}  // namespace wattle::models
