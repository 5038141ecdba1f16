#pragma once

#include <map>
#include <string>
#include <string_view>

#include "models/agent_network.hpp"

namespace wattle::models {

inline constexpr FileKind qmix_weights{.name = "qmix-weights", .version = 1, .max_bytes = 4 << 20};

/// From the bytes of a weights file, which may be up to `qmix_weights.max_bytes` long.
Result<Weights> load_weights(std::string_view bytes);
/// models/qmix.safetensors, as the build embedded it.
std::string_view embedded_qmix_weights();
Result<Weights> shipped_weights();
/// `notes` go into the metadata, to say where the weights came from.
std::string save_weights(const AgentNetwork& network, std::map<std::string, std::string> notes = {});

}  // namespace wattle::models
