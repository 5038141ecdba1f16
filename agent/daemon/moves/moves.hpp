#pragma once

#include <stop_token>
#include <string>

#include "agent/daemon/engine/task_containers.hpp"
#include "agent/daemon/moves/archive.hpp"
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
  /// How long a restore whose caller has died may take to make its container.
  static constexpr Duration stray_restore_life = 10min;

  Moves(Engine& engine, TaskContainers& tasks, platform::AgentConfig config,
        std::filesystem::path state_folder)
      : engine_(engine), tasks_(tasks), config_(std::move(config)), state_folder_(std::move(state_folder)) {}

  [[nodiscard]] const MoveFiles& files() const { return files_; }

  // The source. `memory` is what the container uses.
  EngineResult<HandOver> hand_over(const Assignment& assignment, Bytes memory,
                                   const std::stop_token& stop = {});

  // The target, which is the source again if the task returns.
  Result<> expect(const Arrival& arrival, const std::stop_token& stop = {});
  /// Brings the checkpoint here and checks it. Returns the outcome if the attempt cannot go on.
  EngineResult<std::optional<Outcome>> fetch(const Assignment& assignment, const std::stop_token& stop = {});
  /// Like `TaskContainers::start`. `tries` counts this call too.
  EngineResult<TaskContainer> restore(const Assignment& assignment, int tries = 1);

  /// Like `TaskContainers::look`, and settles what the engine has done behind the agent's back: it undoes a
  /// checkpoint that nobody waits for, and drops the files of a restore that has worked.
  EngineResult<TaskContainer> look(AttemptId attempt);
  /// Removes all that an attempt has left here. False while a stray restore could still bring it back.
  EngineResult<bool> remove(AttemptId attempt);

 private:
  EngineResult<HandOver> stop_for_restart(AttemptId attempt);
  EngineResult<> save(const Assignment& assignment, const TaskContainer& container, Bytes memory);
  EngineResult<HandOver> undo(AttemptId attempt, TaskContainer container, const Error& why,
                              const std::stop_token& stop);

  EngineResult<ImageDetails> have_image(const TaskSpec& spec);
  EngineResult<Landing> landing_of(const Assignment& assignment, const std::string& own_image);
  EngineResult<Tar> archive_of(const Assignment& assignment);
  EngineResult<TaskContainer> clear_failed_restore(AttemptId attempt);
  EngineResult<TaskContainer> give_up(const Assignment& assignment, const Error& why);
  [[nodiscard]] bool may_be_restoring(AttemptId attempt) const;

  Engine& engine_;
  TaskContainers& tasks_;
  platform::AgentConfig config_;
  std::filesystem::path state_folder_;
  MoveFiles files_{state_folder_};
};

}  // namespace wattle::agent
