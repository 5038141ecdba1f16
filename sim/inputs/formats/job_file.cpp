// A job file, as `wattle submit` takes it.

#include "platform/config/job_file.hpp"

#include "platform/config/toml_reader.hpp"
#include "sim/inputs/formats/formats.hpp"

namespace wattle::sim {
namespace {

Duration runtime_of(const TaskSpec& task, JobKind kind, Log& log) {
  if (kind == JobKind::service) {
    log.assume("A service keeps its request busy for a day.");
    return 24h;
  }
  if (!task.runtime)
    log.assume("A task without a `runtime` runs until its `time_limit`, or else for an hour.");
  const Duration runtime = task.runtime.value_or(task.time_limit.value_or(1h));
  return std::min(runtime, task.time_limit.value_or(runtime));
}

}  // namespace

Result<> read_job_text(Stream& text, std::string_view file, Log& log) {
  auto spec = platform::parse_job(text.peek(platform::TomlFile::most_bytes.value + 1), file);
  if (!spec) return fail(spec.error());
  log.assume(
      "All job files are submitted together, and each `runtime` is right. Labels, mounts, devices and ports "
      "are left out.");
  if (spec->priority != 0 || spec->max_parallel || !spec->after.empty() || !spec->after_any.empty())
    log.assume("`priority`, `max_parallel`, `after` and `after_any` are left out.");
  LoggedJob job{.name = spec->name, .kind = spec->kind, .on_full = spec->on_full, .links = spec->links};
  if (spec->due_in) job.deadline = job.arrival + *spec->due_in;
  if (spec->due_at)
    log.assume(
        "A deadline that is a date counts as none, since a job file does not say when it is submitted.");
  for (const TaskSpec& task : spec->tasks) {
    job.tasks.push_back({.count = task.count,
                         .cores = task.cores,
                         .memory = task.memory,
                         .runtime = runtime_of(task, spec->kind, log),
                         .estimate = task.runtime,
                         .ceiling = task.max_cores,
                         .max_cores = task.max_cores,
                         .gpus = task.gpus});
  }
  log.add(std::move(job));
  return {};
}

}  // namespace wattle::sim
