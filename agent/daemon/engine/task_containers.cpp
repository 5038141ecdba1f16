#include "agent/daemon/engine/task_containers.hpp"

#include <sys/sysinfo.h>

#include <charconv>
#include <thread>

#include "agent/daemon/allow_list.hpp"
#include "agent/daemon/engine/image_checks.hpp"
#include "agent/daemon/engine/peer_names.hpp"
#include "agent/daemon/engine/podman_leftovers.hpp"
#include "agent/host/engine/registry_auth.hpp"
#include "platform/clock.hpp"
#include "platform/config/docker_spellings.hpp"

namespace wattle::agent {
namespace {

using State = ContainerSighting::State;

constexpr std::string_view name_prefix = "wattle-";
// An engine that has lost track of a start may be about to note how it ended.
constexpr int most_looks_for_an_end = 20;
constexpr Duration between_looks = 100ms;

Time wall_clock() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

// The engine's times follow the date, which may have been set since the agent started.
std::optional<Time> on_our_clock(std::optional<Time> time) {
  if (!time) return std::nullopt;
  const Time now = platform::now();
  return std::min(now, *time + (now - wall_clock()));
}

// After a power cut, Podman forgets the end, and Docker gives code 255 and the time of its own start.
bool saw_it_end(const ContainerDetails& details) {
  if (!details.ended) return false;
  struct sysinfo machine {};
  ::sysinfo(&machine);
  const Time booted = wall_clock() - std::chrono::seconds(machine.uptime);
  const bool across_a_boot = details.started < booted && details.ended > booted;
  return details.exit_code == 255 ? !across_a_boot : details.exit_code >= 0;
}

ContainerSighting sighting_of(const ContainerDetails& details, UnrecordedStart unrecorded) {
  // A Podman that dies just after a start has no time for it, but later notes the end.
  const auto started = on_our_clock(details.started || details.fresh ? details.started : details.ended);
  if (details.running || unrecorded == UnrecordedStart::runs)
    return {.state = State::running, .started = started};
  // Starting it now could run it twice.
  if (unrecorded == UnrecordedStart::over)
    return {.state = State::exited,
            .outcome = {.ending = Ending::lost, .detail = "the engine died as it started it"}};
  // Podman calls a container started as soon as it has made it for a restore.
  if (!started || (details.fresh && details.labels.contains(restored_label)))
    return {.state = State::created};
  if (!saw_it_end(details))
    return {.state = State::exited,
            .started = started,
            .outcome = {.ending = Ending::lost, .detail = "the engine did not see it end"}};
  const bool out_of_memory = details.out_of_memory && details.exit_code != 0;
  return {.state = State::exited,
          .started = started,
          .ended = std::max(on_our_clock(details.ended), started),
          .outcome = {.ending = out_of_memory ? Ending::out_of_memory : Ending::exited,
                      .exit_code = details.exit_code}};
}

Outcome not_started(const Error& why) { return {.ending = Ending::not_started, .detail = describe(why)}; }

Error with_cure_for_gpus(const EngineError& failure) {
  Error error = failure.error;
  if (failure.mentions("CDI"))
    error.cure = "on that host, run `nvidia-ctk cdi generate --output /etc/cdi/nvidia.yaml`";
  if (failure.mentions("could not select device driver"))
    error.cure = "install the NVIDIA Container Toolkit on that host";
  return error;
}

}  // namespace

std::string container_name(AttemptId attempt) {
  return std::string(name_prefix) + std::to_string(number(attempt));
}

std::optional<AttemptId> attempt_named(std::string_view container) {
  if (!container.starts_with(name_prefix)) return std::nullopt;
  std::uint64_t id = 0;
  const auto read = std::from_chars(container.begin() + name_prefix.size(), container.end(), id);
  if (read.ec != std::errc{} || read.ptr != container.end()) return std::nullopt;
  return AttemptId{id};
}

bool TaskContainers::owns(const Labels& labels) const {
  const auto found = labels.find(owner_label);
  return found != labels.end() && found->second == owner_;
}

void TaskContainers::allow(platform::AgentConfig::Allow allowed) {
  const std::lock_guard lock(allow_mutex_);
  config_.allow = std::move(allowed);
}

Result<TaskSpec> TaskContainers::admitted(const TaskSpec& spec) const {
  // Following links can hang on a file server, so it is done on a copy.
  std::unique_lock lock(allow_mutex_);
  const platform::AgentConfig::Allow allowed = config_.allow;
  lock.unlock();
  return admit(spec, allowed);
}

Result<ContainerRequest> TaskContainers::request_for(const Assignment& assignment) const {
  auto task = admitted(*assignment.spec);
  if (!task) return fail(task.error());
  for (const auto& variable : assignment.env) task->env[variable.first] = variable.second;
  // The image has no account for them, and many programs then ask these.
  if (task->submitter)
    task->env.insert({{"USER", task->submitter->name}, {"LOGNAME", task->submitter->name}});

  Labels labels = task->labels;
  std::erase_if(labels, [](const auto& label) { return platform::is_reserved_label(label.first); });
  labels.insert({{owner_label, owner_},
                 {"wattle.job", std::to_string(number(assignment.task.job))},
                 {"wattle.task", task->name}});
  return ContainerRequest{.name = container_name(assignment.attempt),
                          .task = *task,
                          .labels = std::move(labels),
                          .network = config_.engine.network,
                          .cgroup_parent = config_.host.cgroup_parent,
                          .hosts = hosts_entries(assignment.addresses, config_.engine.network == "host"),
                          .gpus = assignment.gpus};
}

EngineResult<> TaskContainers::pull(const std::string& image) {
  const auto auth =
      config_.engine.auth_file ? registry_auth(*config_.engine.auth_file, image) : Result<std::string>();
  return auth ? engine_.pull(image, *auth) : refusal(auth.error());
}

EngineResult<> TaskContainers::hold_name(const Assignment& assignment) {
  return engine_.create({.name = container_name(assignment.attempt),
                         .task = {.image = assignment.spec->image, .command = {"never-started"}},
                         .labels = {{owner_label, owner_}},
                         .network = "none",
                         .cgroup_parent = config_.host.cgroup_parent});
}

EngineResult<std::optional<Outcome>> TaskContainers::create(const Assignment& assignment) {
  const auto request = request_for(assignment);
  if (!request) return not_started(request.error());
  const std::string& name = request->name;
  const auto created = create_over_leftover_name(engine_, *request);
  if (created) return check_image(engine_, *request, config_.engine.emulates);

  // A name in use is 409 on Docker but 500 on Podman, and a call that got no answer may have worked.
  const auto existing = engine_.inspect(name);
  if (!existing) return tl::unexpected(existing.error().not_found() ? created.error() : existing.error());
  if (!owns(existing->labels))
    return Outcome{.ending = existing->started ? Ending::lost : Ending::not_started,
                   .detail = "a container that this agent did not make is already called " + name};
  if (existing->started) return std::nullopt;
  return check_image(engine_, *request, config_.engine.emulates);
}

EngineResult<std::optional<Outcome>> TaskContainers::pull_and_create(const Assignment& assignment) {
  // The pull before this one in the queue may have brought the image.
  if (auto created = create(assignment); created || !created.error().not_found()) return created;
  const auto pulled = pull(assignment.spec->image);
  if (!pulled && pulled.error().unanswered()) return tl::unexpected(pulled.error());
  if (!pulled) return not_pulled(pulled.error());
  return create(assignment);
}

EngineResult<TaskContainer> TaskContainers::look(AttemptId attempt) {
  for (int looks = 0;; ++looks) {
    const auto details = engine_.inspect(container_name(attempt));
    if (!details && !details.error().not_found()) return tl::unexpected(details.error());
    if (!details || !owns(details->labels)) return TaskContainer{};
    // `Moves` settles a restore that broke off.
    const bool restored = details->labels.contains(restored_label);
    const UnrecordedStart unrecorded = restored ? UnrecordedStart::none : unrecorded_start(*details, procfs_);
    if (unrecorded != UnrecordedStart::over || looks == most_looks_for_an_end)
      return TaskContainer{sighting_of(*details, unrecorded), details->id, details->pid, details->image_id,
                           restored};
    std::this_thread::sleep_for(between_looks);
  }
}

EngineResult<TaskContainer> TaskContainers::start(AttemptId attempt) {
  auto before = look(attempt);
  if (!before || before->sighting.state != State::created) return before;
  const auto started = engine_.start(before->id);
  if (!started && started.error().unanswered()) return tl::unexpected(started.error());

  auto after = look(attempt);
  if (!after || after->sighting.state != State::created) return after;
  // Asking again could run it twice, so this is its end either way.
  after->sighting = {.state = State::exited,
                     .outcome = started
                                    ? Outcome{.ending = Ending::lost,
                                              .detail = "the engine started it, but has no record of that"}
                                    : not_started(with_cure_for_gpus(started.error()))};
  return after;
}

EngineResult<TaskContainer> TaskContainers::start_again(AttemptId attempt) {
  for (int refusals = 0;; ++refusals) {
    auto found = start(attempt);
    // After a refusal nothing has run, so asking again is safe.
    const bool refused = found && found->sighting.outcome.ending == Ending::not_started;
    if (!refused || refusals == most_leftovers_of_a_start) return found;
  }
}

EngineResult<TaskContainer> TaskContainers::stop(AttemptId attempt) {
  auto before = look(attempt);
  if (!before || before->sighting.state != State::running) return before;
  const auto stopped = engine_.stop(before->id, stop_grace);
  auto after = look(attempt);
  if (!stopped && after && after->sighting.state == State::running) return tl::unexpected(stopped.error());
  return after;
}

EngineResult<> TaskContainers::remove(AttemptId attempt) {
  const auto found = look(attempt);
  if (!found && is_half_removed(found.error())) return engine_.remove(container_name(attempt));
  if (!found) return tl::unexpected(found.error());
  if (found->sighting.state == State::missing) return {};
  auto removed = engine_.remove(found->id);
  return !removed && removed.error().not_found() ? EngineResult<>{} : removed;
}

}  // namespace wattle::agent
