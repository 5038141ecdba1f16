#pragma once

#include "agent/daemon/moves/tar.hpp"
#include "agent/host/engine/engine.hpp"

namespace wattle::agent {

/// The container that a checkpoint is to become.
struct Landing {
  ContainerRequest container;  ///< As this host would create it, had the task never run.
  std::string id;
  ImageDetails image;
  PodmanInfo podman;
};

/// Podman's archive, made into that container's: Podman takes all of a restored container's settings from it.
/// Fails if it asks for anything that the container would not have had. The file stays as it is.
Result<Tar> adapt_archive(const std::filesystem::path& file, const Landing& landing);

}  // namespace wattle::agent
