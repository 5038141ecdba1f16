#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace wattle::platform {

inline constexpr const char* usual_agent_config = "/etc/wattle/agent.toml";
inline constexpr const char* system_agent_state = "/var/lib/wattle-agent";
/// In the state folder, while a panic keeps the agent from changing limits.
inline constexpr const char* hands_off_file = "hands-off";

/// From the values of XDG_STATE_HOME and HOME. One that is null, empty or relative counts as unset, since the
/// state would otherwise move with the working folder.
inline std::filesystem::path user_agent_state(const char* state_home, const char* home) {
  const auto is_set = [](const char* folder) { return folder != nullptr && *folder == '/'; };
  if (is_set(state_home)) return std::filesystem::path(state_home) / "wattle-agent";
  return is_set(home) ? std::filesystem::path(home) / ".local/state/wattle-agent" : system_agent_state;
}

/// Where an agent that this user starts keeps its state.
inline std::filesystem::path own_agent_state() {
  if (::geteuid() == 0) return system_agent_state;
  return user_agent_state(std::getenv("XDG_STATE_HOME"), std::getenv("HOME"));
}

}  // namespace wattle::platform
