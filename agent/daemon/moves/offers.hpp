#pragma once

#include <functional>

#include "agent/daemon/moves/move_files.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/transport/checkpoint_transfer.hpp"

namespace wattle::agent {

/// What a source tells a target of a task while that still runs.
struct Description {
  std::string image_id;
  std::string network;
  Bytes memory;  ///< In use.
};

std::string to_text(const Description& description);
Result<Description> parse_description(std::string_view text);

/// Serves the offered checkpoints, and listens only while there are any. It belongs to the loop's thread.
class CheckpointOffers {
 public:
  /// Gives nothing for an attempt whose container has not been seen running.
  using Describe = std::function<std::optional<Description>(AttemptId)>;

  CheckpointOffers(platform::AgentConfig::Migration config, std::filesystem::path state_folder,
                   Describe describe)
      : config_(std::move(config)), state_folder_(std::move(state_folder)), describe_(std::move(describe)) {}

  void replace(std::vector<Offer> offers);
  /// Call it every second: a port may have come free, or a container have been seen.
  void refresh();

 private:
  platform::AgentConfig::Migration config_;
  std::filesystem::path state_folder_;
  Describe describe_;
  std::vector<Offer> offers_;
  std::optional<platform::CheckpointServer> server_;
  bool warned_ = false;
};

}  // namespace wattle::agent
