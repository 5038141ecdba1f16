#pragma once

// What a Podman that was killed in the middle of a call leaves behind. Calls block.

#include <filesystem>

#include "agent/host/engine/engine.hpp"

namespace wattle::agent {

/// What became of a start that the engine has no record of.
enum class UnrecordedStart {
  none,  ///< The record is right, or the task's program is yet to run.
  runs,
  over,  ///< Its process has gone, and may have run the program first.
};

UnrecordedStart unrecorded_start(const ContainerDetails& details, const std::filesystem::path& procfs);

/// An earlier start may have left an address and the runtime's half of the container. Podman clears one each
/// time that it refuses a start.
inline constexpr int most_leftovers_of_a_start = 2;

/// Like `Engine::create`, but first frees the name if an earlier try has left it in Podman's storage alone.
EngineResult<> create_over_leftover_name(Engine& engine, const ContainerRequest& request);

/// Whether a container cannot be inspected because its removal broke off. Until that is finished, Podman
/// lists no containers either.
bool is_half_removed(const EngineError& error);

}  // namespace wattle::agent
