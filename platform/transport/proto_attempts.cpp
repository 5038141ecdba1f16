// What is ordered of an attempt and what is reported of it, to and from protobuf's classes.

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

std::vector<std::string> gpus_of(const auto& in, Inspector& check) {
  std::vector<std::string> gpus;
  check.gpus(in.gpus_size());
  for (const std::string& id : in.gpus()) gpus.push_back(check.word(id, "GPU"));
  return gpus;
}

TaskId task_id(std::uint64_t job, std::uint32_t index, Inspector& check) {
  return {JobId{job}, check.within(index, 0U, max_tasks_per_job - 1, "index of a task")};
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

}  // namespace wattle::platform
