#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "agent/host/engine/engine.hpp"
#include "agent/logic/agent.hpp"
#include "platform/config/agent_config.hpp"

namespace wattle::agent {

std::string container_name(AttemptId attempt);
std::optional<AttemptId> attempt_named(std::string_view container);

/// On every task's container. It tells which agent made it.
inline constexpr const char* owner_label = "wattle.agent";
/// On containers that come from a checkpoint.
inline constexpr const char* restored_label = "wattle.restored";

struct TaskContainer {
  ContainerSighting sighting;
  std::string id;
  int pid = 0;
  std::string image_id;
  bool restored = false;
};

/// The containers of attempts. Each call first asks the engine what is so, and may therefore be repeated
/// after any failure. It leaves alone those that another agent made. Any thread may use it; calls block.
class TaskContainers {
 public:
  static constexpr Duration stop_grace = 10s;

  TaskContainers(Engine& engine, platform::AgentConfig config, std::string owner,
                 std::filesystem::path procfs)
      : engine_(engine), config_(std::move(config)), owner_(std::move(owner)), procfs_(std::move(procfs)) {}

  [[nodiscard]] bool owns(const Labels& labels) const;

  /// For containers that are yet to be made.
  void allow(platform::AgentConfig::Allow allowed);
  /// The task as this host may run it, or why it may not.
  [[nodiscard]] Result<TaskSpec> admitted(const TaskSpec& spec) const;

  /// Fails if this host does not allow it.
  [[nodiscard]] Result<ContainerRequest> request_for(const Assignment& assignment) const;
  /// Takes the attempt's name with a container that is never started.
  EngineResult<> hold_name(const Assignment& assignment);

  /// Returns the outcome if the attempt cannot go on. `not_found` means that the image must be pulled.
  EngineResult<std::optional<Outcome>> create(const Assignment& assignment);
  EngineResult<std::optional<Outcome>> pull_and_create(const Assignment& assignment);
  /// With the host's credentials for its registry.
  EngineResult<> pull(const std::string& image);
  EngineResult<TaskContainer> look(AttemptId attempt);
  /// Starts it only if it has never run.
  EngineResult<TaskContainer> start(AttemptId attempt);
  /// The same after a `start` that got no answer, whose leftovers can make the engine refuse at first.
  EngineResult<TaskContainer> start_again(AttemptId attempt);
  EngineResult<TaskContainer> stop(AttemptId attempt);
  EngineResult<> remove(AttemptId attempt);

 private:
  Engine& engine_;
  platform::AgentConfig config_;
  mutable std::mutex allow_mutex_;
  std::string owner_;
  std::filesystem::path procfs_;
};

}  // namespace wattle::agent
