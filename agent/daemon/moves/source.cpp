// The host that a task leaves.

#include "agent/daemon/moves/moves.hpp"

namespace wattle::agent {
namespace {

using State = ContainerSighting::State;
using Kind = MoveFiles::Kind;

HandOver moved(TaskContainer container) {
  container.sighting.outcome = {.ending = Ending::moved};
  return {std::move(container)};
}

HandOver ended_by_itself(TaskContainer container) {
  if (container.sighting.state != State::exited)
    container.sighting.outcome = {.ending = Ending::lost, .detail = "its container was removed while it ran"};
  return {std::move(container)};
}

}  // namespace

EngineResult<HandOver> Moves::hand_over(const Assignment& assignment) {
  if (assignment.spec->migrate != Migrate::checkpoint) return stop_for_restart(assignment.attempt);
  return HandOver{.refusal = "this agent makes no checkpoints"};
}

EngineResult<HandOver> Moves::stop_for_restart(AttemptId attempt) {
  auto found = tasks_.look(attempt);
  if (found && found->sighting.state == State::running) {
    // After a crash, only this tells our stop from the program's own end.
    if (const auto marked = files_.mark(attempt, Kind::stopping); !marked)
      return HandOver{*found, describe(marked.error())};
    const auto stopped = engine_.stop(found->id, TaskContainers::stop_grace);
    if (stopped && !*stopped) files_.discard(attempt, Kind::stopping);
    found = tasks_.look(attempt);
    // The signal may have reached it, so it cannot be said to run on.
    if (found && found->sighting.state == State::running)
      return tl::unexpected(stopped ? EngineError{{"the engine has not stopped it yet"}} : stopped.error());
  }
  if (!found) return tl::unexpected(found.error());
  return files_.has(attempt, Kind::stopping) ? moved(*found) : ended_by_itself(*found);
}

}  // namespace wattle::agent
