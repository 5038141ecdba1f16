// What a trial holds the daemons to. It goes by what really happened on the hosts, not by what they say.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/logic/explain.hpp"
#include "coordinator/store/store.hpp"
#include "core/text.hpp"
#include "sim/faults/trial.hpp"

namespace wattle::faults {
namespace {

using namespace coordinator;

constexpr Joules rounding{0.01};

std::string name_of(TaskId task) { return fmt::format("task {} of job {}", task.index, number(task.job)); }

Joules sum_of(const std::map<std::uint64_t, Joules>& by_boot) {
  Joules sum;
  for (const auto& entry : by_boot) sum += entry.second;
  return sum;
}

}  // namespace

void Trial::broke(std::string_view promised, std::string detail) {
  if (!verdict_.finding) verdict_.finding = {promised, std::move(detail), now - began_};
}

void Trial::check_step() {
  ++verdict_.steps;
  for (const Node& node : nodes) {
    check_limits(node);
    if (has_coordinator()) check_energy(node);
    for (const auto& [attempt, container] : node.containers)
      if (container.sighting.ended && container.sighting.outcome.succeeded())
        succeeded_.insert(container.assignment.task);
  }
  if (!has_coordinator()) return;
  for (const JobId id : accepted_) {
    const auto stored = disk.jobs.find(id);
    if (stored == disk.jobs.end() || (!stored->second.ended && logic().cluster().find_job(id) == nullptr))
      broke(promise::nothing_lost, fmt::format("job {} was accepted, and is gone", number(id)));
  }
}

void Trial::check_loaded(const Records& records) {
  for (const JobId id : accepted_) {
    const auto stored = disk.jobs.find(id);
    if ((stored == disk.jobs.end() || !stored->second.ended) &&
        std::ranges::count(records.jobs, id, &JobRecord::id) == 0)
      broke(promise::nothing_lost,
            fmt::format("job {} was accepted, and the store does not have it", number(id)));
  }
}

// `retries`, a service and `migrate = "restart"` are consent to start again. Only the first two are consent
// to run beside a copy that has been given up on.
void Trial::check_start(const Node& node, const Assignment& assignment) {
  if (restores(assignment) && node.restore_fails) {
    // After a failure on the target, it must still go on where it was.
    if (!assignment.resumes->source) excused_.insert(assignment.task.job);
    return;
  }
  const std::string task = name_of(assignment.task);
  say(fmt::format("h{} starts {}", number(node.id), task));
  if (node.going_down)
    broke(promise::stays_on, fmt::format("h{} started {} while it shut down", number(node.id), task));
  if (!started_.insert(assignment.attempt).second)
    broke(promise::runs_once, "one attempt of " + task + " started twice");
  if (restores(assignment) && !restored_.insert(assignment.resumes->from).second)
    broke(promise::runs_once, "one checkpoint of " + task + " was restored twice");
  if (assignment.kind == JobKind::service) return;
  const bool moved_with_consent = assignment.resumes && assignment.spec->migrate != Migrate::stay;
  if (!moved_with_consent && ++fresh_starts_[assignment.task] > 1 + assignment.spec->retries)
    broke(promise::runs_once, task + " started more often than its retries allow");
  const auto is_a_copy = [&](const auto& one) {
    return one.second.runs() && one.second.assignment.task == assignment.task;
  };
  for (const Node& other : nodes)
    if (assignment.spec->retries == 0 && std::ranges::any_of(other.containers, is_a_copy))
      broke(promise::runs_once, task + " started while it ran");
}

void Trial::check_empty(const Node& node, std::string_view deed) {
  if (node.running() > 0)
    broke(promise::stays_on,
          fmt::format("h{} {} with {} task(s) running", number(node.id), deed, node.running()));
}

void Trial::check_limits(const Node& node) {
  for (const auto& [attempt, container] : node.containers) {
    if (!container.runs()) continue;
    const Cores request = container.assignment.spec->cores;
    const auto complain = [&, &one = container](std::string_view but) {
      broke(promise::limits_hold, fmt::format("{} is limited to {} cores, but {}",
                                              name_of(one.assignment.task), to_text(one.limit), but));
    };
    if (container.limit < request) complain("it asked for " + to_text(request));
    if (!node.agent || !node.has_recovered || now < node.frozen_until) continue;
    const agent::AttemptRecord* record = node.agent->find(attempt);
    if (record == nullptr) {
      if (container.limit != request) complain("its agent does not know of it");
    } else if (const Cores meant = node.hands_off ? request : record->status.limit;
               container.limit != meant) {
      complain("its agent means " + to_text(meant));
    }
  }
}

void Trial::check_energy(const Node& node) {
  const Meter& meter = meters_.at(number(node.id));
  const HostRecord& record = host(node).record;
  Joules booked = record.energy ? record.energy->total() : Joules{};
  for (const HostEnergy& energy : record.energy_before) booked += energy.total();
  const Joules heard = meter.loaded + sum_of(meter.taken);
  if (std::abs((booked - heard).value) > rounding.value || booked > sum_of(meter.sent) + rounding)
    broke(promise::energy_adds_up,
          fmt::format("{} is booked with {:.0f} J; it has reported {:.0f} J, of which {:.0f} J were heard",
                      record.name, booked.value, sum_of(meter.sent).value, heard.value));
}

std::string Trial::unfinished() {
  if (const auto& jobs = logic().cluster().jobs; !jobs.empty())
    return fmt::format("job {}: {}", number(jobs.begin()->first),
                       explain(logic(), jobs.begin()->second, clock_of(head)));
  for (const Node& node : nodes) {
    const Host& its = host(node);
    if (!node.powered || (node.containers.empty() && node.checkpoints.empty() && its.load() == Resources{}))
      continue;
    return fmt::format("{} still holds {} container(s), {} checkpoint(s) and room for {} cores: {}",
                       its.name(), node.containers.size(), node.checkpoints.size(), to_text(its.load().cores),
                       explain(logic(), its, clock_of(head)));
  }
  return {};
}

void Trial::check_results() {
  if (verdict_.finding) return;
  std::set<JobId> missing = accepted_;
  for (const Job& job : granted(read_jobs(store_, disk.counters.next_job, disk.jobs.size()))) {
    missing.erase(job.record.id);
    if (job.record.spec->kind == JobKind::service) continue;
    for (const Task& task : job.tasks) {
      const TaskRecord& record = task.record;
      const bool is_done = record.state == TaskState::done;
      if (is_done && !succeeded_.contains(record.id))
        broke(promise::nothing_lost, name_of(record.id) + " is called done, but never ran to its end");
      if (!is_done && !excused_.contains(job.record.id))
        broke(promise::nothing_lost, fmt::format("{} is {}, though no fault touched its work: {}",
                                                 name_of(record.id), coordinator::name_of(record.state),
                                                 record.outcome ? describe(*record.outcome) : ""));
    }
  }
  if (!missing.empty())
    broke(promise::nothing_lost,
          fmt::format("job {} was accepted, and the store does not have it", number(*missing.begin())));
}

}  // namespace wattle::faults
