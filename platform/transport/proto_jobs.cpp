// Jobs and their tasks, to and from protobuf's classes.

#include <algorithm>

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

void put(const HealthCheck& health, pb::HealthCheck& out) {
  out.mutable_command()->Add(health.command.begin(), health.command.end());
  out.set_interval_us(health.interval.count());
  out.set_timeout_us(health.timeout.count());
  out.set_start_period_us(health.start_period.count());
  out.set_retries(health.retries);
}

HealthCheck get(const pb::HealthCheck& in, Inspector& check) {
  check.require(!in.command().empty() && in.interval_us() > 0, "health check");
  return {check.verbatim(in.command()), check.span(in.interval_us()), check.span(in.timeout_us()),
          check.span(in.start_period_us()), in.retries()};
}

}  // namespace

void put(const TaskSpec& task, pb::TaskSpec& out) {
  out.set_name(task.name);
  out.set_count(task.count);
  out.set_image(task.image);
  for (const std::string& word : task.command) out.add_command(word);
  out.set_millicores(task.cores.value);
  if (task.max_cores) out.set_max_millicores(task.max_cores->value);
  out.set_memory_bytes(task.memory.value);
  if (task.runtime) out.set_runtime_us(task.runtime->count());
  if (task.time_limit) out.set_time_limit_us(task.time_limit->count());
  out.set_retries(task.retries);
  out.set_migrate(static_cast<pb::Migrate>(task.migrate));
  put(task.env, *out.mutable_env());
  for (const Mount& mount : task.mounts) {
    pb::Mount& added = *out.add_mounts();
    added.set_source(mount.source);
    added.set_target(mount.target);
    added.set_read_only(mount.read_only);
  }
  for (const std::string& device : task.devices) out.add_devices(device);
  for (const Port& port : task.ports) {
    pb::Port& added = *out.add_ports();
    added.set_host(port.host);
    added.set_container(port.container);
    added.set_udp(port.udp);
  }
  out.set_user(task.user);
  put(task.host_labels, *out.mutable_host_labels());
  put(task.labels, *out.mutable_labels());
  out.set_first_index(task.first_index);
  out.set_gpus(task.gpus);
  out.set_workdir(task.workdir);
  if (task.shm_size) out.set_shm_bytes(task.shm_size->value);
  if (task.health) put(*task.health, *out.mutable_health());
  if (!task.submitter) return;
  out.mutable_submitter()->set_name(task.submitter->name);
  out.mutable_submitter()->mutable_groups()->Add(task.submitter->groups.begin(),
                                                 task.submitter->groups.end());
}

TaskSpec get(const pb::TaskSpec& in, Inspector& check) {
  TaskSpec task{.name = check.word(in.name(), "task name"),
                .count = check.within(in.count(), 1U, max_tasks_per_job, "count of tasks"),
                .image = check.word(in.image(), "image"),
                .cores = check.cores(in.millicores()),
                .memory = check.memory(in.memory_bytes()),
                .retries = in.retries(),
                .migrate = check.up_to(Migrate::checkpoint, in.migrate(), "way to migrate"),
                .env = get(in.env(), check),
                .user = check.word(in.user(), "user"),
                .host_labels = get(in.host_labels(), check),
                .labels = get(in.labels(), check),
                .first_index = in.first_index(),
                .gpus = check.gpus(in.gpus()),
                .workdir = check.verbatim(in.workdir())};
  if (in.has_shm_bytes()) task.shm_size = check.memory(in.shm_bytes());
  if (in.has_health()) task.health = get(in.health(), check);
  if (const pb::Submitter& who = in.submitter(); in.has_submitter())
    task.submitter = {check.word(who.name(), "user"), {who.groups().begin(), who.groups().end()}};
  check.require(task.cores > Cores{}, "number of cores");
  if (in.has_max_millicores()) task.max_cores = check.cores(in.max_millicores());
  if (in.has_runtime_us()) task.runtime = check.span(in.runtime_us());
  if (in.has_time_limit_us()) task.time_limit = check.span(in.time_limit_us());
  task.command = check.verbatim(in.command());
  for (const pb::Mount& mount : in.mounts())
    task.mounts.push_back(
        {check.verbatim(mount.source()), check.verbatim(mount.target()), mount.read_only()});
  task.devices = check.verbatim(in.devices());
  for (const pb::Port& port : in.ports())
    task.ports.push_back({check.port(port.host()), check.port(port.container()), port.udp()});
  return task;
}

void put(const JobSpec& job, pb::JobSpec& out) {
  out.set_name(job.name);
  out.set_kind(static_cast<pb::JobKind>(job.kind));
  if (job.due_in) out.set_due_in_us(job.due_in->count());
  if (job.due_at) out.set_due_at(ticks(*job.due_at));
  out.set_on_full(static_cast<pb::OnFull>(job.on_full));
  out.set_priority(job.priority);
  if (job.max_parallel) out.set_max_parallel(*job.max_parallel);
  for (const JobId id : job.after) out.add_after(number(id));
  for (const JobId id : job.after_any) out.add_after_any(number(id));
  for (const TaskSpec& task : job.tasks) put(task, *out.add_tasks());
  for (const Link& link : job.links) {
    pb::Link& added = *out.add_links();
    added.set_first(link.first);
    added.set_second(link.second);
    added.set_bits_per_second(link.traffic.value);
  }
}

JobSpec get(const pb::JobSpec& in, Inspector& check) {
  JobSpec job{.name = check.word(in.name(), "job name"),
              .kind = check.up_to(JobKind::service, in.kind(), "kind of job"),
              .on_full = check.up_to(OnFull::reject, in.on_full(), "on_full"),
              .priority = check.within(in.priority(), -highest_priority, highest_priority, "priority")};
  if (in.has_max_parallel())
    job.max_parallel = check.within(in.max_parallel(), 1U, max_tasks_per_job, "max_parallel");
  for (const std::uint64_t id : in.after()) job.after.push_back(JobId{id});
  for (const std::uint64_t id : in.after_any()) job.after_any.push_back(JobId{id});
  if (in.has_due_in_us()) job.due_in = check.span(in.due_in_us());
  if (in.has_due_at()) job.due_at = check.time(in.due_at());
  for (const pb::TaskSpec& task : in.tasks()) job.tasks.push_back(get(task, check));
  for (const pb::Link& link : in.links()) {
    check.require(std::max(link.first(), link.second()) < job.tasks.size(), "link");
    job.links.push_back({link.first(), link.second(), check.rate(link.bits_per_second())});
  }
  return job;
}

}  // namespace wattle::platform
