// The host that a task leaves.
//
// A task has moved once its archive is whole on the disk, and not before. A container that a checkpoint has
// ended without that is restored where it is, from the images that the engine keeps.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "agent/daemon/moves/criu_log.hpp"
#include "agent/daemon/moves/moves.hpp"
#include "agent/daemon/pause.hpp"
#include "platform/files.hpp"

namespace wattle::agent {
namespace {

using State = ContainerSighting::State;
using Kind = MoveFiles::Kind;

// The engine needs a moment to tidy up after a checkpoint that broke off.
constexpr int most_undo_tries = 5;
// A dump that the engine has not recorded shows as a death by a signal.
constexpr int first_signal_code = 128;

bool sync(const std::filesystem::path& path) {
  const platform::Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::fsync(file.get()) == 0;
}

HandOver moved(TaskContainer container) {
  container.sighting.outcome = {.ending = Ending::moved};
  return {std::move(container)};
}

HandOver ended_by_itself(TaskContainer container) {
  if (container.sighting.state == State::missing)
    container.sighting.outcome = {.ending = Ending::lost, .detail = "its container was removed while it ran"};
  if (container.sighting.state == State::created)
    container.sighting.outcome = {.ending = Ending::lost, .detail = "the engine did not see it end"};
  return {std::move(container)};
}

}  // namespace

EngineResult<HandOver> Moves::hand_over(const Assignment& assignment, Bytes memory,
                                        const std::stop_token& stop) {
  const AttemptId attempt = assignment.attempt;
  if (assignment.spec->migrate != Migrate::checkpoint) return stop_for_restart(attempt);
  // This waits for a checkpoint that an earlier agent began.
  auto found = tasks_.look(attempt);
  Error why{"the checkpoint was interrupted"};
  if (found && found->sighting.state == State::running) {
    files_.discard(attempt, Kind::outgoing);
    if (const auto saved = save(assignment, *found, memory); !saved) why = saved.error().error;
    found = tasks_.look(attempt);
  }
  files_.discard(attempt, Kind::draft);
  if (!found) return tl::unexpected(found.error());
  if (found->sighting.state != State::running && files_.has(attempt, Kind::outgoing)) return moved(*found);
  files_.discard(attempt, Kind::outgoing);
  return undo(attempt, *found, why, stop);
}

EngineResult<> Moves::save(const Assignment& assignment, const TaskContainer& container, Bytes memory) {
  if (!config_.migration.checkpoints) return refusal({"[migration] checkpoints is false here"});
  const auto landing = landing_of(assignment, container.image_id);
  if (!landing) return tl::unexpected(landing.error());
  const auto ready =
      files_.check_room(memory).and_then([&] { return files_.mark(assignment.attempt, Kind::saving); });
  if (!ready) return refusal(ready.error());

  const auto draft = files_.path(assignment.attempt, Kind::draft);
  const auto whole = files_.path(assignment.attempt, Kind::outgoing);
  const auto disk_failure = [&](int code) {
    return refusal({"cannot write " + draft.string(), errno_text(code)});
  };
  const platform::Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return disk_failure(errno);
  int write_error = 0;
  const auto made = engine_.checkpoint(container.id, [&](std::string_view bytes) {
    if (!platform::write_all(file.get(), bytes)) write_error = errno;
    return write_error == 0;
  });
  if (write_error != 0) return disk_failure(write_error);
  if (!made) {
    const auto state = engine_.checkpoint_state(container.id);
    return refusal(state ? explained_by_criu(made.error().error, state->folder / "dump.log")
                         : made.error().error);
  }
  // The task must be able to return from it.
  if (const auto usable = adapt_archive(draft, *landing); !usable) return refusal(usable.error());
  if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), whole.c_str()) != 0 || !sync(whole.parent_path()))
    return disk_failure(errno);
  return {};
}

EngineResult<HandOver> Moves::undo(AttemptId attempt, TaskContainer container, const Error& why,
                                   const std::stop_token& stop) {
  for (int tries = 1; container.sighting.state != State::running; ++tries) {
    if (container.sighting.state == State::missing) return ended_by_itself(container);
    // A checkpointed container shows exit code 0.
    const auto state = engine_.checkpoint_state(container.id);
    if (!state) return tl::unexpected(state.error());
    const bool exited = container.sighting.outcome.exit_code.value_or(first_signal_code) < first_signal_code;
    if (exited && !state->checkpointed) return ended_by_itself(container);

    const auto restored = engine_.restore_in_place(container.id);
    if (restored) break;
    if (restored.error().unanswered()) return tl::unexpected(restored.error());
    if (tries == most_undo_tries) {
      const Error failure = explained_by_criu(restored.error().error, state->folder / "restore.log");
      if (state->checkpointed)
        container.sighting.outcome = {.ending = Ending::lost,
                                      .detail = describe(why) + ", and " + describe(failure)};
      return ended_by_itself(container);
    }
    pause(stop, tries * 200ms);
    const auto found = tasks_.look(attempt);
    if (!found) return tl::unexpected(found.error());
    container = *found;
  }
  container.sighting = {.state = State::running, .started = container.sighting.started};
  return HandOver{container, describe(why)};
}

EngineResult<TaskContainer> Moves::look(AttemptId attempt) {
  auto found = tasks_.look(attempt);
  if (!found || found->sighting.state < State::running) return found;
  if (found->restored) {
    files_.discard(attempt, Kind::incoming);
    files_.discard(attempt, Kind::restoring);
  }
  if (!files_.has(attempt, Kind::saving) || files_.has(attempt, Kind::outgoing)) return found;
  return undo(attempt, *found, {"a checkpoint came too late"}, {}).map([](const HandOver& undone) {
    return undone.container;
  });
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
