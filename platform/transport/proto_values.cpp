#include "platform/transport/proto_values.hpp"

#include <algorithm>
#include <utility>

namespace wattle::platform {
namespace {

using ProtoLabels = google::protobuf::RepeatedPtrField<pb::Label>;

constexpr std::size_t longest_word = 1024;
constexpr std::size_t longest_remark = 2000;
constexpr std::size_t longest_cpu_flags = 8192;

template <class Plain, class Proto>
constexpr bool same(Plain plain, Proto proto) {
  return static_cast<int>(plain) == static_cast<int>(proto);
}
static_assert(same(Migrate::checkpoint, pb::Migrate_MAX) && same(JobKind::service, pb::JobKind_MAX) &&
                  same(OnFull::reject, pb::OnFull_MAX) && same(Ending::unhealthy, pb::Ending_MAX) &&
                  same(Obstacle::gpus_taken, pb::Obstacle_MAX) && same(Health::failing, pb::Health_MAX) &&
                  same(AttemptPhase::ended, pb::AttemptPhase_MAX) &&
                  same(EnergySource::url, pb::EnergySource_MAX) &&
                  same(EnergyScope::cpu, pb::EnergyScope_MAX),
              "add a new value at the end of both enums");

void put(const Labels& labels, ProtoLabels& out) {
  for (const auto& [name, value] : labels) {
    pb::Label& label = *out.Add();
    label.set_name(name);
    label.set_value(value);
  }
}

Labels get(const ProtoLabels& in, Inspector& check) {
  Labels labels;
  for (const pb::Label& label : in) labels[check.verbatim(label.name())] = check.verbatim(label.value());
  return labels;
}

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

std::vector<std::string> gpus_of(const auto& in, Inspector& check) {
  std::vector<std::string> gpus;
  check.gpus(in.gpus_size());
  for (const std::string& id : in.gpus()) gpus.push_back(check.word(id, "GPU"));
  return gpus;
}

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

TaskId task_id(std::uint64_t job, std::uint32_t index, Inspector& check) {
  return {JobId{job}, check.within(index, 0U, max_tasks_per_job - 1, "index of a task")};
}

void put(const AllowList& allowed, pb::AllowList& out) {
  out.mutable_mounts()->Add(allowed.mounts.begin(), allowed.mounts.end());
  out.mutable_devices()->Add(allowed.devices.begin(), allowed.devices.end());
  for (const PortRange& range : allowed.ports) {
    pb::PortRange& added = *out.add_ports();
    added.set_first(range.first);
    added.set_last(range.last);
  }
  out.set_only_listed_users(allowed.users.has_value());
  if (allowed.users) out.mutable_users()->Add(allowed.users->begin(), allowed.users->end());
}

AllowList get(const pb::AllowList& in, Inspector& check) {
  AllowList allowed{.mounts = {in.mounts().begin(), in.mounts().end()},
                    .devices = {in.devices().begin(), in.devices().end()}};
  for (const pb::PortRange& range : in.ports())
    allowed.ports.push_back({check.port(range.first()), check.port(range.last())});
  if (in.only_listed_users()) allowed.users.emplace(in.users().begin(), in.users().end());
  return allowed;
}

void put(const PowerCurve& curve, pb::PowerCurve& out) {
  out.set_idle_watts(curve.idle.value);
  out.set_cpu_watts(curve.cpu.value);
  out.set_cpu_squared_watts(curve.cpu_squared.value);
  out.set_memory_watts(curve.memory.value);
  out.set_network_watts(curve.network.value);
}

PowerCurve get(const pb::PowerCurve& in, Inspector& check) {
  constexpr double most_watts = 1e9;
  const auto watts = [&](double value, double least) {
    return Watts{check.within(value, least, most_watts, "power curve")};
  };
  // A fitted curve may bend either way, so one of its CPU terms can be negative.
  return {.idle = watts(in.idle_watts(), 0),
          .cpu = watts(in.cpu_watts(), -most_watts),
          .cpu_squared = watts(in.cpu_squared_watts(), -most_watts),
          .memory = watts(in.memory_watts(), 0),
          .network = watts(in.network_watts(), 0)};
}

FittedCurve get(const pb::FittedCurve& in, Inspector& check) {
  return {.curve = get(in.curve(), check),
          .source = check.up_to(EnergySource::url, in.source(), "source of energy"),
          .scope = check.up_to(EnergyScope::cpu, in.scope(), "scope of energy")};
}

void put(const PeerAgent& peer, pb::PeerAgent& out) {
  out.set_endpoint(peer.endpoint);
  out.set_key(peer.key);
}

// Of a message with an optional `source`.
std::optional<PeerAgent> source_of(const auto& in, Inspector& check) {
  if (!in.has_source()) return std::nullopt;
  return PeerAgent{check.word(in.source().endpoint(), "address"), check.word(in.source().key(), "key")};
}

void put(const Resumption& resumes, pb::Resumption& out) {
  out.set_from(number(resumes.from));
  if (resumes.work_left) out.set_core_seconds_left(resumes.work_left->value);
  out.set_ran_us(resumes.ran.count());
  if (resumes.source) put(*resumes.source, *out.mutable_source());
}

Resumption get(const pb::Resumption& in, Inspector& check) {
  Resumption resumes{
      .from = AttemptId{in.from()}, .ran = check.span(in.ran_us()), .source = source_of(in, check)};
  if (in.has_core_seconds_left()) resumes.work_left = CoreSeconds{check.counter(in.core_seconds_left())};
  return resumes;
}

}  // namespace

Time Inspector::time(std::int64_t value) {
  // A due time moved onto another machine's clock may fall a little outside what people can write.
  return within(Time{Duration{value}}, Time{-longest_duration}, latest_time + longest_duration, "time");
}

std::string Inspector::verbatim(const std::string& text) {
  require(text.find('\0') == std::string::npos, "text");
  return text;
}

std::vector<std::string> Inspector::verbatim(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<std::string> checked;
  for (const std::string& text : texts) checked.push_back(verbatim(text));
  return checked;
}

std::string Inspector::word(const std::string& text, const char* field) {
  require(text.size() <= longest_word && printable(text) == text, field);
  return text;
}

std::string remark(std::string_view text) { return shortened(text, longest_remark); }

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

void put(const Assignment& assignment, pb::Assignment& out) {
  out.set_attempt(number(assignment.attempt));
  out.set_job(number(assignment.task.job));
  out.set_task_index(assignment.task.index);
  out.set_submitted(ticks(assignment.submitted));
  out.set_job_name(assignment.job_name);
  out.set_kind(static_cast<pb::JobKind>(assignment.kind));
  put(*assignment.spec, *out.mutable_spec());
  put(assignment.env, *out.mutable_env());
  if (assignment.deadline) out.set_deadline(ticks(*assignment.deadline));
  out.set_may_start(assignment.may_start);
  out.set_owner(assignment.owner);
  put(assignment.addresses, *out.mutable_addresses());
  out.mutable_gpus()->Add(assignment.gpus.begin(), assignment.gpus.end());
  if (const auto& runtime = assignment.precedent.runtime) out.set_usual_runtime_us(runtime->count());
  if (const auto& share = assignment.precedent.serial_share) out.set_serial_share(*share);
  if (assignment.resumes) put(*assignment.resumes, *out.mutable_resumes());
}

Assignment get(const pb::Assignment& in, Inspector& check) {
  Assignment assignment{.attempt = AttemptId{in.attempt()},
                        .task = task_id(in.job(), in.task_index(), check),
                        .submitted = check.time(in.submitted()),
                        .job_name = check.word(in.job_name(), "job name"),
                        .kind = check.up_to(JobKind::service, in.kind(), "kind of job"),
                        .spec = std::make_shared<const TaskSpec>(get(in.spec(), check)),
                        .env = get(in.env(), check),
                        .may_start = in.may_start(),
                        .owner = remark(in.owner()),
                        .addresses = get(in.addresses(), check),
                        .gpus = gpus_of(in, check)};
  if (in.has_deadline()) assignment.deadline = check.deadline(in.deadline());
  if (in.has_resumes()) assignment.resumes = get(in.resumes(), check);
  if (in.has_usual_runtime_us()) assignment.precedent.runtime = check.span(in.usual_runtime_us());
  if (in.has_serial_share()) {
    check.require(in.serial_share() >= 0 && in.serial_share() <= 1, "serial share");
    assignment.precedent.serial_share = in.serial_share();
  }
  return assignment;
}

void put(const Arrival& arrival, pb::Arrival& out) {
  out.set_from(number(arrival.from));
  put(*arrival.spec, *out.mutable_spec());
  if (arrival.source) put(*arrival.source, *out.mutable_source());
}

Arrival get(const pb::Arrival& in, Inspector& check) {
  return {AttemptId{in.from()}, std::make_shared<const TaskSpec>(get(in.spec(), check)),
          source_of(in, check)};
}

void put(const Outcome& outcome, pb::Outcome& out) {
  out.set_ending(static_cast<pb::Ending>(outcome.ending));
  if (outcome.exit_code) out.set_exit_code(*outcome.exit_code);
  out.set_detail(remark(outcome.detail));
  out.set_obstacle(static_cast<pb::Obstacle>(outcome.obstacle));
}

Outcome get(const pb::Outcome& in, Inspector& check) {
  return {.ending = check.up_to(Ending::unhealthy, in.ending(), "ending"),
          .exit_code = in.has_exit_code() ? std::optional(in.exit_code()) : std::nullopt,
          .detail = remark(in.detail()),
          .obstacle = check.up_to(Obstacle::gpus_taken, in.obstacle(), "obstacle")};
}

void put(const AttemptStatus& status, pb::AttemptStatus& out) {
  out.set_attempt(number(status.attempt));
  out.set_job(number(status.task.job));
  out.set_task_index(status.task.index);
  out.set_submitted(ticks(status.submitted));
  out.set_phase(static_cast<pb::AttemptPhase>(status.phase));
  out.set_request_millicores(status.request.value);
  out.set_memory_bytes(status.memory.value);
  out.set_limit_millicores(status.limit.value);
  out.set_limit_reason(remark(status.limit_reason));
  out.set_core_seconds(status.consumed.cpu.value);
  if (status.consumed.energy) out.set_joules(status.consumed.energy->value);
  out.set_resizes(status.consumed.resizes);
  if (status.started) out.set_started(ticks(*status.started));
  if (status.ended) out.set_ended(ticks(*status.ended));
  if (status.outcome) put(*status.outcome, *out.mutable_outcome());
  out.set_health(static_cast<pb::Health>(status.health));
  out.mutable_gpus()->Add(status.gpus.begin(), status.gpus.end());
  if (status.consumed.gpu_energy) out.set_gpu_joules(status.consumed.gpu_energy->value);
  if (!status.footprint) return;
  pb::Footprint& footprint = *out.mutable_footprint();
  footprint.set_memory_bytes(status.footprint->memory.value);
  footprint.set_disk_bytes(status.footprint->disk.value);
  footprint.set_network_bytes(status.footprint->network.value);
}

AttemptStatus get(const pb::AttemptStatus& in, Inspector& check) {
  AttemptStatus status{.attempt = AttemptId{in.attempt()},
                       .task = task_id(in.job(), in.task_index(), check),
                       .submitted = check.time(in.submitted()),
                       .phase = check.up_to(AttemptPhase::ended, in.phase(), "phase"),
                       .request = check.cores(in.request_millicores()),
                       .memory = check.memory(in.memory_bytes()),
                       .limit = check.cores(in.limit_millicores()),
                       .limit_reason = remark(in.limit_reason()),
                       .consumed = {.cpu = {check.counter(in.core_seconds())}, .resizes = in.resizes()},
                       .health = check.up_to(Health::failing, in.health(), "health"),
                       .gpus = gpus_of(in, check)};
  if (in.has_gpu_joules()) status.consumed.gpu_energy = Joules{check.counter(in.gpu_joules())};
  if (in.has_joules()) status.consumed.energy = Joules{check.counter(in.joules())};
  if (in.has_started()) status.started = check.time(in.started());
  if (in.has_ended()) status.ended = check.time(in.ended());
  if (in.has_outcome()) status.outcome = get(in.outcome(), check);
  if (in.has_footprint()) {
    const auto bytes = [&](std::int64_t count) {
      return Bytes{check.within<std::int64_t>(count, 0, INT64_MAX, "counter")};
    };
    status.footprint = {check.memory(in.footprint().memory_bytes()), bytes(in.footprint().disk_bytes()),
                        bytes(in.footprint().network_bytes())};
  }
  return status;
}

void put(const HostFacts& facts, pb::HostFacts& out) {
  out.set_hardware_id(facts.hardware_id);
  out.set_kernel_boot(facts.kernel_boot);
  out.set_address(facts.address);
  out.set_millicores(facts.capacity.cores.value);
  out.set_memory_bytes(facts.capacity.memory.value);
  out.set_bits_per_second(facts.capacity.bandwidth.value);
  put(facts.labels, *out.mutable_labels());
  put(facts.curve, *out.mutable_curve());
  if (facts.fitted) {
    pb::FittedCurve& fitted = *out.mutable_fitted();
    put(facts.fitted->curve, *fitted.mutable_curve());
    fitted.set_source(static_cast<pb::EnergySource>(facts.fitted->source));
    fitted.set_scope(static_cast<pb::EnergyScope>(facts.fitted->scope));
  }
  out.set_can_shut_down(facts.can_shut_down);
  out.set_can_sleep(facts.can_sleep);
  out.set_can_hand_over(facts.can_hand_over);
  if (facts.checkpoints) {
    pb::CheckpointFacts& checkpoints = *out.mutable_checkpoints();
    checkpoints.set_platform(facts.checkpoints->platform);
    checkpoints.set_cpu_flags(facts.checkpoints->cpu_flags);
    checkpoints.set_endpoint(facts.checkpoints->endpoint);
  }
  for (const Segment& segment : facts.segments) {
    pb::Segment& added = *out.add_segments();
    added.set_network(segment.network);
    added.set_mask(segment.mask);
  }
  put(facts.allowed, *out.mutable_allowed());
  out.set_gpus(facts.capacity.gpus);
  out.set_task_format(facts.task_format);
  out.set_architecture(facts.architecture);
  for (const ImageKey image : facts.images) out.add_images(number(image));
}

HostFacts get(const pb::HostFacts& in, Inspector& check) {
  HostFacts facts{.hardware_id = check.word(in.hardware_id(), "hardware id"),
                  .kernel_boot = check.word(in.kernel_boot(), "boot id"),
                  .address = check.word(in.address(), "address"),
                  .capacity = {check.cores(in.millicores()), check.memory(in.memory_bytes()),
                               check.rate(in.bits_per_second()), check.gpus(in.gpus())},
                  .labels = get(in.labels(), check),
                  .curve = get(in.curve(), check),
                  .fitted = in.has_fitted() ? std::optional(get(in.fitted(), check)) : std::nullopt,
                  .can_shut_down = in.can_shut_down(),
                  .can_sleep = in.can_sleep(),
                  .can_hand_over = in.can_hand_over(),
                  .allowed = get(in.allowed(), check),
                  .task_format = in.task_format(),
                  .architecture = check.word(in.architecture(), "architecture")};
  check.require(
      std::cmp_less_equal(in.images_size(), most_images_reported) && std::ranges::is_sorted(in.images()),
      "list of images");
  for (const std::uint64_t image : in.images()) facts.images.push_back(ImageKey{image});
  if (in.has_checkpoints()) {
    const pb::CheckpointFacts& checkpoints = in.checkpoints();
    check.require(checkpoints.cpu_flags().size() <= longest_cpu_flags, "list of CPU flags");
    facts.checkpoints = {check.word(checkpoints.platform(), "platform"),
                         check.verbatim(checkpoints.cpu_flags()),
                         check.word(checkpoints.endpoint(), "address")};
  }
  for (const pb::Segment& segment : in.segments())
    facts.segments.push_back({segment.network(), segment.mask()});
  return facts;
}

void put(const HostEnergy& energy, pb::HostEnergy& out) {
  out.set_source(static_cast<pb::EnergySource>(energy.source));
  out.set_scope(static_cast<pb::EnergyScope>(energy.scope));
  out.set_container_joules(energy.containers.value);
  out.set_system_joules(energy.system.value);
  out.set_idle_joules(energy.idle.value);
  out.set_metered_us(energy.metered.count());
}

HostEnergy get(const pb::HostEnergy& in, Inspector& check) {
  return {.source = check.up_to(EnergySource::url, in.source(), "source of energy"),
          .scope = check.up_to(EnergyScope::cpu, in.scope(), "scope of energy"),
          .containers = {check.counter(in.container_joules())},
          .system = {check.counter(in.system_joules())},
          .idle = {check.counter(in.idle_joules())},
          .metered = check.span(in.metered_us())};
}

}  // namespace wattle::platform
