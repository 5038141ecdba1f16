#include "agent/daemon/engine/podman_leftovers.hpp"

#include "agent/host/engine/conmon.hpp"
#include "agent/host/kernel_file.hpp"

namespace wattle::agent {
namespace {

// PF_FORKNOEXEC: the process has executed no program since it was forked.
constexpr std::int64_t only_forked = 0x40;

}  // namespace

// Podman calls such a container new, though it has a process. Every runtime forks that one, and has it wait
// for the start before it executes the task's program. Its name tells less: crun's depends on the kernel.
UnrecordedStart unrecorded_start(const ContainerDetails& details, const std::filesystem::path& procfs) {
  if (!details.fresh || details.pid == 0) return UnrecordedStart::none;
  const auto flags = process_stat(procfs, details.pid, StatField::flags);
  if (!flags) return UnrecordedStart::over;
  if ((*flags & only_forked) == 0) return UnrecordedStart::runs;
  // The pid may have passed to a stranger.
  return name_from_conmon(procfs, details.pid, details.id) ? UnrecordedStart::none : UnrecordedStart::over;
}

EngineResult<> create_over_leftover_name(Engine& engine, const ContainerRequest& request) {
  auto created = engine.create(request);
  if (created || !created.error().mentions("creating container storage")) return created;
  // A whole container of that name is refused in the same words.
  const auto whole = engine.inspect(request.name);
  if (whole || !whole.error().not_found() || !engine.remove_unless_running(request.name)) return created;
  return engine.create(request);
}

bool is_half_removed(const EngineError& error) { return error.mentions(" not known"); }

}  // namespace wattle::agent
