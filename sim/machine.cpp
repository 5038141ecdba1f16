#include "sim/machine.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace wattle::sim {
namespace {

constexpr Duration quota_period = 100ms;
/// A process is taken to end on a tick of the clock that it misses by no more than this.
constexpr double rounding_seconds = 1e-9;

Cores wants_now(const Process& process) {
  const Demand* demand = process.program.demand.get();
  if (demand == nullptr) return process.program.max_cores;
  return demand
      ->levels[static_cast<std::size_t>(process.demand_clock / demand->step) % demand->levels.size()];
}

}  // namespace

agent::Usage Process::usage() const {
  return {.cpu = cpu,
          .periods = static_cast<std::uint64_t>(age / quota_period),
          .throttled_periods = static_cast<std::uint64_t>(throttled / quota_period)};
}

void Machine::start(AttemptId attempt, const Program& program, Cores request, Bytes memory,
                    Duration demand_clock) {
  Process process{.program = program,
                  .request = request,
                  .memory = memory,
                  .limit = request,
                  .work_left = to_seconds(program.runtime) * program.speed(core_count(request)),
                  .demand_clock = demand_clock};
  process.wants = wants_now(process);
  state_.processes.set(attempt, std::move(process));
  memory_ += memory;
  requests_ += request;
  busy_gpus_ += program.gpus;
  if (program.demand) ++services_;
  state_.stale = true;
}

void Machine::set_limit(AttemptId attempt, Cores limit) {
  Process* process = state_.processes.find(attempt);
  if (process == nullptr) return;
  process->limit = limit;
  state_.stale = true;
}

void Machine::remove(AttemptId attempt) {
  const Process* gone = state_.processes.find(attempt);
  if (gone == nullptr) return;
  memory_ -= gone->memory;
  requests_ -= gone->request;
  busy_gpus_ -= gone->program.gpus;
  if (gone->program.demand) --services_;
  state_.processes.erase(attempt);
  state_.stale = true;
}

std::vector<AttemptId> Machine::exited() const {
  std::vector<AttemptId> attempts;
  for (const auto& [attempt, process] : state_.processes) {
    if (process.work_left <= 0 && !process.program.demand) attempts.push_back(attempt);
  }
  return attempts;
}

Watts Machine::power() const {
  const double network = capacity_.bandwidth > BitsPerSecond{} ? traffic_ / capacity_.bandwidth : 0;
  return power_.at(settled().busy / core_count(capacity_.cores), memory_ / capacity_.memory, network) +
         power_.busy_gpu * busy_gpus_;
}

void Machine::run_until(Time time) {
  const bool changes = time >= next_change();
  if (time == now_ && !changes) return;
  const Duration span = time - now_;
  now_ = time;
  if (empty()) return;

  working_energy_ += power() * span;
  const double seconds = to_seconds(span);
  requested_ += requests_ * span;
  undelivered_ += CoreSeconds{state_.lacking * seconds};
  for (auto& entry : state_.processes) {
    Process& process = entry.second;
    process.cpu += CoreSeconds{process.busy * seconds};
    process.age += span;
    if (process.is_throttled()) process.throttled += span;
    if (process.program.demand) {
      process.cpu_wanted += process.wants * span;
      process.demand_clock += span;
      process.wants = wants_now(process);
    } else {
      process.work_left -= process.speed * seconds;
      if (process.work_left <= process.speed * rounding_seconds) process.work_left = 0;
    }
  }
  state_.stale = changes;
}

void Machine::settle() const {
  double wanted = 0;
  for (auto& entry : state_.processes) {
    Process& process = entry.second;
    wanted += process.busy = core_count(std::min(process.limit, process.wants));
  }
  state_.lacking = 0;
  if (wanted > core_count(capacity_.cores) + 1e-9) share_scarce_cores();
  state_.busy = std::min(wanted, core_count(capacity_.cores));

  double first_exit = INFINITY;
  state_.next_change = never;
  for (auto& entry : state_.processes) {
    Process& process = entry.second;
    if (const Demand* demand = process.program.demand.get()) {
      state_.next_change =
          std::min(state_.next_change, now_ + demand->step - process.demand_clock % demand->step);
    } else {
      process.speed = process.program.speed(process.busy);
      first_exit = std::min(first_exit, process.work_left / process.speed);
    }
  }
  if (std::isfinite(first_exit)) {
    // At least one tick while work is left, so that time always moves on.
    const double ticks =
        std::max(std::ceil((first_exit - rounding_seconds) * 1e6), first_exit > 0 ? 1.0 : 0.0);
    state_.next_change = std::min(state_.next_change, now_ + Duration{static_cast<Duration::rep>(ticks)});
  }
  state_.stale = false;
}

/// As the kernel does: by weight, which follows the request, with what one cannot use going to the others.
void Machine::share_scarce_cores() const {
  std::vector<Process*> by_appetite;
  by_appetite.reserve(state_.processes.size());
  Cores weight_left;
  for (auto& entry : state_.processes) {
    by_appetite.push_back(&entry.second);
    weight_left += entry.second.request;
  }
  std::ranges::stable_sort(by_appetite, {},
                           [](const Process* one) { return one->busy / core_count(one->request); });
  double cores_left = core_count(capacity_.cores);
  for (Process* process : by_appetite) {
    process->busy = std::min(process->busy, cores_left * (process->request / weight_left));
    cores_left -= process->busy;
    weight_left -= process->request;
    if (requests_ > capacity_.cores)
      state_.lacking += std::max(0.0, core_count(std::min(process->request, process->wants)) - process->busy);
  }
}

}  // namespace wattle::sim
