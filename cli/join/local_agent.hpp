#pragma once

// The agent on this machine, as `wattle join` and `wattle leave` reach it.

#include <filesystem>
#include <optional>
#include <string>

#include "cli/options.hpp"
#include "platform/config/agent_config.hpp"
#include "platform/transport/join_request.hpp"

namespace wattle::cli {

struct LocalAgent {
  std::filesystem::path folder;
  platform::AgentConfig::Cluster config;
  Duration timeout{};

  /// The one that this configuration is for.
  static LocalAgent of(const platform::AgentConfig& config);

  [[nodiscard]] bool runs() const;
  /// The token with just those addresses at which this agent looks for its coordinator.
  [[nodiscard]] platform::JoinToken as_dialled(platform::JoinToken token) const;
  /// Its last answer or, if the time is up or no agent runs, one that is still `trying` and says why.
  [[nodiscard]] platform::JoinAnswer await_answer(std::uint64_t request) const;
};

struct LocalAgentFlags {
  std::string config;
  std::string state_dir;
  std::string timeout = "30s";

  void declare(Options command);
  /// Finds the state folder as the agent does, and checks that this user may write there.
  [[nodiscard]] Fallible<LocalAgent> find() const;
};

}  // namespace wattle::cli
