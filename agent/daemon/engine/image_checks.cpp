#include "agent/daemon/engine/image_checks.hpp"

#include <fmt/core.h>

#include "agent/daemon/engine/group_names.hpp"
#include "agent/daemon/host.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

Outcome not_started(const Error& why, Obstacle obstacle = Obstacle::none) {
  return {.ending = Ending::not_started, .detail = describe(why), .obstacle = obstacle};
}

Outcome wrong_architecture(Error error) {
  error.cure = fmt::format("build it for {} too, or add a host of its kind", own_architecture());
  return not_started(error, Obstacle::image_architecture);
}

EngineResult<std::optional<Outcome>> check_groups(Engine& engine, const ContainerRequest& request) {
  if (std::ranges::any_of(request.task.mounts, covers_group_file))
    return not_started(
        {fmt::format("a task that runs as its submitter may mount nothing over {}", group_file)});
  auto groups = engine.archive(request.name, group_file);
  // The engine may have died, which is no fault of the task's. But a file that is too large to be read gets
  // no answer either, however often it is asked for.
  if (!groups && groups.error().unanswered()) {
    if (const auto answered = engine.inspect(request.name); !answered)
      return tl::unexpected(answered.error());
    groups = engine.archive(request.name, group_file);
  }
  if (!groups && groups.error().not_found()) return std::nullopt;
  if (!groups) return not_started(groups.error().error);
  if (const auto checked = check_group_names(*groups, *request.task.submitter); !checked)
    return not_started(checked.error());
  return std::nullopt;
}

}  // namespace

EngineResult<std::optional<Outcome>> check_image(Engine& engine, const ContainerRequest& request,
                                                 const std::vector<std::string>& emulated) {
  const TaskSpec& task = request.task;
  const auto image = engine.image(task.image);
  if (!image && image.error().unanswered()) return tl::unexpected(image.error());
  if (image && !runs_architecture(image->architecture) && !is_among(image->architecture, emulated))
    return wrong_architecture({fmt::format("{} is made for {}", task.image, image->architecture)});
  if (!task.submitter) return std::nullopt;
  return check_groups(engine, request);
}

Outcome not_pulled(const EngineError& failure) {
  // Docker's words, and Podman's.
  if (failure.mentions("no matching manifest") || failure.mentions("no image found in"))
    return wrong_architecture(failure.error);
  Error error = failure.error;
  if (error.cure.empty())
    error.cure =
        "check its name, and push it to a registry or load it on a host; a private registry needs [engine] "
        "auth_file";
  return not_started(error, Obstacle::image_missing);
}

}  // namespace wattle::agent
