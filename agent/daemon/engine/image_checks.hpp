#pragma once

// Why a task cannot start from its image on this host.

#include <optional>
#include <string>
#include <vector>

#include "agent/host/engine/engine.hpp"
#include "core/messages.hpp"

namespace wattle::agent {

/// For a container that has been made: the outcome, if it is one that an engine would start and should not.
/// `emulated` are the other architectures that this host runs. It blocks.
EngineResult<std::optional<Outcome>> check_image(Engine& engine, const ContainerRequest& request,
                                                 const std::vector<std::string>& emulated);

/// For a pull that the engine has refused.
Outcome not_pulled(const EngineError& failure);

}  // namespace wattle::agent
