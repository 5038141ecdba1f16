#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "agent/host/engine/engine.hpp"
#include "platform/transport/uplink.hpp"

namespace wattle::agent {

/// Runs the commands of `wattle exec`, each on a thread and a connection of its own. It belongs to the loop's
/// thread. Close the engine before destroying it.
class RemoteCommands {
 public:
  static constexpr std::size_t most_at_once = 32;

  explicit RemoteCommands(Engine& engine) : engine_(engine) {}
  RemoteCommands(const RemoteCommands&) = delete;
  ~RemoteCommands();

  /// `is_running` says whether the attempt is this agent's own, and runs. If not, the user is told so.
  void start(platform::ExecRequest request, bool is_running, platform::LogChannel channel);

 private:
  struct Session {
    std::atomic<bool> finished = false;
    std::jthread thread;
  };

  Engine& engine_;
  std::list<Session> sessions_;
};

}  // namespace wattle::agent
