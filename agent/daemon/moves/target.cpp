// The host that a task comes to.
//
// Podman restores an archive in two steps: it makes a container, and then, under that container's lock, runs
// CRIU. It goes on if its caller dies, and until the first step is done nothing shows that. So a mark on the
// disk says that such a stray restore may be under way. Only one container can have the attempt's name, so at
// most one restore succeeds, and none can once a placeholder has the name.

#include <fmt/core.h>

#include "agent/daemon/moves/criu_log.hpp"
#include "agent/daemon/moves/moves.hpp"
#include "agent/daemon/moves/offers.hpp"
#include "platform/clock.hpp"
#include "platform/random.hpp"
#include "platform/transport/identity.hpp"

namespace wattle::agent {
namespace {

using State = ContainerSighting::State;
using Kind = MoveFiles::Kind;

// The source's offer may come after the target's order.
constexpr Duration probe_patience = 30s;
constexpr int most_tries_at_home = 3;
constexpr std::size_t short_id_length = 12;

bool has_run(const TaskContainer& container) { return container.sighting.state >= State::running; }

TaskContainer ended(Ending ending, std::string detail) {
  return {{.state = State::exited, .outcome = {.ending = ending, .detail = std::move(detail)}}};
}

std::string new_container_id() {
  std::string id;
  for (int part = 0; part < 4; ++part) id += fmt::format("{:016x}", platform::random_number());
  return id;
}

Result<> check_match(const Description& theirs, const Description& ours, const std::string& image) {
  if (theirs.image_id != ours.image_id)
    return fail(image + " is another image here",
                fmt::format("it is {}, and the task runs {}", ours.image_id.substr(0, short_id_length),
                            printable(theirs.image_id.substr(0, short_id_length))),
                "pull the same on both hosts, or name it by its digest");
  if (theirs.network != ours.network)
    return fail(
        "tasks get another network here",
        fmt::format("it is {}, and the task has {}", in_quotes(ours.network), in_quotes(theirs.network)),
        "give both hosts the same [engine] network");
  return {};
}

}  // namespace

EngineResult<ImageDetails> Moves::have_image(const TaskSpec& spec) {
  if (const auto admitted = tasks_.admitted(spec); !admitted) return refusal(admitted.error());
  auto image = engine_.image(spec.image);
  if (image || !image.error().not_found()) return image;
  return tasks_.pull(spec.image).and_then([&] { return engine_.image(spec.image); });
}

Result<> Moves::expect(const Arrival& arrival, const std::stop_token& stop) {
  const auto image = have_image(*arrival.spec);
  if (!image) return fail(image.error().error);
  if (!arrival.source) return {};
  if (!config_.migration.checkpoints) return fail("[migration] checkpoints is false here");
  // Asked now, so that the task need not stand still for the answer.
  if (const auto podman = engine_.podman_info(); !podman) return fail(podman.error().error);

  const auto theirs =
      platform::own_keys(state_folder_)
          .and_then([&](const platform::KeyPair& keys) {
            return platform::probe({*arrival.source, arrival.from, keys, probe_patience}, stop);
          })
          .and_then(parse_description);
  if (!theirs) return fail(theirs.error());
  return check_match(*theirs, {image->id, config_.engine.network}, arrival.spec->image).and_then([&] {
    return files_.check_room(theirs->memory);
  });
}

// A checkpoint that was made here keeps its image, `own_image`, whatever the image's name means by now.
EngineResult<Landing> Moves::landing_of(const Assignment& assignment, const std::string& own_image) {
  auto container = tasks_.request_for(assignment);
  if (!container) return refusal(container.error());
  container->labels[restored_label] = "true";
  auto image = own_image.empty() ? have_image(*assignment.spec) : engine_.image(assignment.spec->image);
  if (!own_image.empty() && (!image || image->id != own_image)) {
    container->task.image = own_image;
    image = engine_.image(own_image);
  }
  if (!image) return tl::unexpected(image.error());
  return engine_.podman_info().map([&](const PodmanInfo& podman) {
    return Landing{*container, new_container_id(), *image, podman};
  });
}

EngineResult<Tar> Moves::archive_of(const Assignment& assignment) {
  const Resumption& resumes = *assignment.resumes;
  const auto before = resumes.source ? TaskContainer{} : tasks_.look(resumes.from);
  if (!before) return tl::unexpected(before.error());
  const auto landing = landing_of(assignment, before->image_id);
  if (!landing) return tl::unexpected(landing.error());
  auto archive = adapt_archive(resumes.source ? files_.path(assignment.attempt, Kind::incoming)
                                              : files_.path(resumes.from, Kind::outgoing),
                               *landing);
  if (!archive) return refusal(archive.error());
  return std::move(*archive);
}

EngineResult<std::optional<Outcome>> Moves::fetch(const Assignment& assignment, const std::stop_token& stop) {
  // Only `restore` can tell that nothing of it will run.
  if (files_.has(assignment.attempt, Kind::restoring)) return std::nullopt;
  const auto refuse = [&](const Error& why) {
    files_.discard(assignment.attempt, Kind::incoming);
    return Outcome{.ending = Ending::not_started, .detail = describe(why)};
  };
  if (const auto& source = assignment.resumes->source) {
    const auto fetched = files_.open()
                             .and_then([&] { return platform::own_keys(state_folder_); })
                             .and_then([&](const auto& keys) {
                               return platform::fetch({*source, assignment.resumes->from, keys},
                                                      files_.path(assignment.attempt, Kind::incoming), stop);
                             });
    if (!fetched) return refuse(fetched.error());
  }
  const auto archive = archive_of(assignment);
  if (archive) return std::nullopt;
  if (archive.error().unanswered() && !stop.stop_requested()) return tl::unexpected(archive.error());
  return refuse(archive.error().error);
}

// A restore has made a container that does not run. It has failed, or is about to take the container's lock,
// and fails if the container has gone.
EngineResult<TaskContainer> Moves::clear_failed_restore(AttemptId attempt) {
  auto found = look(attempt);
  if (!found || !found->restored || has_run(*found)) return found;
  const auto state = engine_.checkpoint_state(found->id);
  if (!state) return tl::unexpected(state.error());
  std::error_code ignored;
  const bool was_started = std::filesystem::exists(state->pid_file, ignored);
  found = look(attempt);
  if (!found || found->sighting.state != State::created) return found;
  if (was_started) return ended(Ending::lost, "the engine restored it, but has no record of that");
  return engine_.remove_unless_running(found->id).map([] { return TaskContainer{}; });
}

EngineResult<TaskContainer> Moves::restore(const Assignment& assignment, int tries) {
  const AttemptId attempt = assignment.attempt;
  const bool stray = may_be_restoring(attempt);
  auto found = clear_failed_restore(attempt);
  if (!found || has_run(*found)) return found;
  if (found->sighting.state == State::created) return give_up(assignment, {"an earlier restore has failed"});

  const std::string name = container_name(attempt);
  auto archive = archive_of(assignment);
  if (!archive && archive.error().unanswered()) return tl::unexpected(archive.error());
  if (!archive) return give_up(assignment, archive.error().error);
  if (const auto marked = files_.mark(attempt, Kind::restoring); !marked)
    return give_up(assignment, marked.error());
  const auto restored = engine_.restore(archive->size(), [&] { return archive->next(); });
  const Time now = platform::now();

  found = look(attempt);
  if (found && restored && has_run(*found))
    found->sighting.started = std::min(now, found->sighting.ended.value_or(now));
  if (!found || has_run(*found)) return found;
  if (restored) return ended(Ending::lost, "its container was removed as it was restored");
  const bool silent = restored.error().unanswered();
  if (!stray && !silent) files_.discard(attempt, Kind::restoring);
  // A task that has returned has nowhere else to go.
  if (!assignment.resumes->source && (silent || tries < most_tries_at_home))
    return tl::unexpected(restored.error());
  const auto state = engine_.checkpoint_state(name);
  return give_up(assignment, state ? explained_by_criu(restored.error().error, state->folder / "restore.log")
                                   : restored.error().error);
}

// Says `not_started` only once no restore can succeed any more.
EngineResult<TaskContainer> Moves::give_up(const Assignment& assignment, const Error& why) {
  auto found = clear_failed_restore(assignment.attempt);
  if (!found || has_run(*found)) return found;
  if (found->sighting.state == State::missing && may_be_restoring(assignment.attempt))
    if (const auto held = tasks_.hold_name(assignment); !held) return tl::unexpected(held.error());
  files_.discard(assignment.attempt, Kind::incoming);
  return ended(Ending::not_started, describe(why));
}

bool Moves::may_be_restoring(AttemptId attempt) const {
  return files_.age(attempt, Kind::restoring).value_or(stray_restore_life) < stray_restore_life;
}

EngineResult<bool> Moves::remove(AttemptId attempt) {
  if (may_be_restoring(attempt)) {
    const auto found = clear_failed_restore(attempt);
    if (!found) return tl::unexpected(found.error());
    files_.discard(attempt, Kind::incoming);
    if (!has_run(*found)) return false;
  }
  return tasks_.remove(attempt).map([&] {
    files_.discard_all([&](AttemptId id) { return id == attempt; });
    return true;
  });
}

}  // namespace wattle::agent
