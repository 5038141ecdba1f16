#include "sim/machine.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::sim {
namespace {

constexpr Duration quota_period = 100ms;

double demand(const Process& process) {
  return core_count(std::min(process.limit, process.program.max_cores));
}

/// Rounded up to the clock's resolution, but not for an error in the last digits.
Duration time_to_exit(const Process& process) {
  return Duration{static_cast<Duration::rep>(std::ceil(process.work_left / process.speed() * 1e6 - 1e-3))};
}

}  // namespace

agent::Usage Process::usage() const {
  return {.cpu = cpu,
          .periods = static_cast<std::uint64_t>(age / quota_period),
          .throttled_periods = static_cast<std::uint64_t>(throttled / quota_period)};
}

void Machine::start(AttemptId attempt, const Program& program, Cores request, Bytes memory) {
  processes_[attempt] = {.program = program,
                         .request = request,
                         .memory = memory,
                         .limit = request,
                         .work_left = to_seconds(program.runtime) * program.speed(core_count(request))};
  share_cores();
}

void Machine::set_limit(AttemptId attempt, Cores limit) {
  const auto found = processes_.find(attempt);
  if (found == processes_.end()) return;
  found->second.limit = limit;
  share_cores();
}

void Machine::remove(AttemptId attempt) {
  processes_.erase(attempt);
  share_cores();
}

Time Machine::next_exit() const {
  Time first = never;
  for (const auto& entry : processes_) first = std::min(first, now_ + time_to_exit(entry.second));
  return first;
}

void Machine::run_until(Time time) {
  const Duration span = time - now_;
  now_ = time;
  if (processes_.empty()) return;

  double busy = 0;
  Bytes memory;
  for (auto& entry : processes_) {
    Process& process = entry.second;
    process.work_left =
        time_to_exit(process) <= span ? 0 : process.work_left - process.speed() * to_seconds(span);
    process.cpu += CoreSeconds{process.busy * to_seconds(span)};
    process.age += span;
    // Waiting for a core that others hold is not throttling.
    if (process.limit < process.program.max_cores && process.busy >= demand(process))
      process.throttled += span;
    busy += process.busy;
    memory += process.memory;
  }
  working_energy_ += curve_.at(busy / core_count(capacity_.cores), memory / capacity_.memory) * span;
}

/// As the kernel does: by weight, which follows the request, with what one cannot use going to the others.
void Machine::share_cores() {
  double wanted = 0;
  for (auto& entry : processes_) wanted += entry.second.busy = demand(entry.second);
  double cores_left = core_count(capacity_.cores);
  if (wanted <= cores_left + 1e-9) return;

  std::vector<Process*> by_appetite;
  Cores weight_left;
  for (auto& entry : processes_) {
    by_appetite.push_back(&entry.second);
    weight_left += entry.second.request;
  }
  std::ranges::stable_sort(by_appetite, {},
                           [](const Process* one) { return one->busy / core_count(one->request); });
  for (Process* process : by_appetite) {
    process->busy = std::min(process->busy, cores_left * (process->request / weight_left));
    cores_left -= process->busy;
    weight_left -= process->request;
  }
}

}  // namespace wattle::sim
