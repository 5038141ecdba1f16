#pragma once

#include <string>

#include "agent/daemon/engine/task_containers.hpp"
#include "agent/daemon/moves/move_files.hpp"

namespace wattle::agent {

/// What became of a container that was to be handed over. Its outcome says `moved` if it was.
struct HandOver {
  TaskContainer container;
  std::string refusal;  ///< Why it runs on, if it does.
};

/// Both ends of a move. Each call first finds out what an earlier one left, and may therefore be repeated
/// after any failure or crash; an `EngineError` asks for that. Any thread may use it; calls block.
class Moves {
 public:
  Moves(Engine& engine, TaskContainers& tasks, platform::AgentConfig config,
        const std::filesystem::path& state_folder)
      : engine_(engine), tasks_(tasks), config_(std::move(config)), files_(state_folder) {}

  [[nodiscard]] const MoveFiles& files() const { return files_; }

  // The source.
  EngineResult<HandOver> hand_over(const Assignment& assignment);

  // The target.
  Result<> expect(const Arrival& arrival);

  /// Removes all that an attempt has left here.
  EngineResult<> remove(AttemptId attempt);

 private:
  EngineResult<HandOver> stop_for_restart(AttemptId attempt);
  Result<ImageDetails> have_image(const TaskSpec& spec);

  Engine& engine_;
  TaskContainers& tasks_;
  platform::AgentConfig config_;
  MoveFiles files_;
};

}  // namespace wattle::agent
