#include "sim/episode.hpp"

#include <algorithm>
#include <utility>

#include "sim/simulated_agent.hpp"

namespace wattle::sim {
namespace {

Resources size_of(const EpisodeTask& task) { return {.cores = task.spec.cores, .memory = task.spec.memory}; }

/// The least that stands in for a coordinator: it hands each task over as it arrives, and notes how it ended.
class Dispatcher final : public Engine {
 public:
  explicit Dispatcher(const Episode& episode)
      : episode_(&episode),
        to_end_(episode.tasks.size() - std::ranges::count_if(episode.tasks, &EpisodeTask::is_service)),
        ended_(episode.tasks.size()) {}

  void start(Machine& machine, const Assignment& assignment) override {
    const EpisodeTask& task = episode_->tasks[number(assignment.attempt)];
    machine.start(assignment.attempt, task.program, task.spec.cores, task.spec.memory);
  }

  [[nodiscard]] Time next_arrival() const {
    if (next_task_ == episode_->tasks.size()) return never;
    const EpisodeTask& task = episode_->tasks[next_task_];
    return (taken_ + size_of(task)).fits_in(episode_->capacity) ? task.arrival : never;
  }
  [[nodiscard]] bool is_done() const { return to_end_ == 0; }

  HostOrders orders(Time now) {
    HostOrders orders{.stamp = {.epoch = 1, .boot = 1, .generation = ++generation_},
                      .forget = std::exchange(to_forget_, {}),
                      .slot = episode_->slot,
                      .heartbeat = Duration::zero()};
    for (; next_arrival() <= now; ++next_task_) {
      const EpisodeTask& task = episode_->tasks[next_task_];
      taken_ += size_of(task);
      orders.run.push_back({.attempt = AttemptId{next_task_},
                            .kind = task.is_service() ? JobKind::service : JobKind::batch,
                            .spec = std::make_shared<TaskSpec>(task.spec),
                            .deadline = task.deadline,
                            .precedent = task.precedent});
    }
    return orders;
  }

  void read(const HostReport& report, EpisodeResult& result) {
    for (const AttemptStatus& status : report.attempts) {
      const std::size_t index = number(status.attempt);
      if (status.phase != AttemptPhase::ended || ended_[index]) continue;
      ended_[index] = true;
      --to_end_;
      taken_ -= size_of(episode_->tasks[index]);
      to_forget_.push_back(status.attempt);
      result.end = status.ended.value_or(report.sent);
      ++result.finished;
      result.late += result.end > episode_->tasks[index].deadline.value_or(never) ? 1 : 0;
      result.resizes += static_cast<int>(status.consumed.resizes);
    }
  }

  [[nodiscard]] bool has_news(Time now) const { return next_arrival() <= now || !to_forget_.empty(); }

 private:
  const Episode* episode_;
  std::size_t to_end_;
  std::size_t next_task_ = 0;
  Resources taken_;
  std::uint64_t generation_ = 0;
  std::vector<bool> ended_;
  std::vector<AttemptId> to_forget_;
};

}  // namespace

EpisodeResult run_episode(const Episode& episode, std::unique_ptr<agent::ScalingPolicy> policy) {
  Machine machine(episode.capacity, {episode.curve});
  return run_episode(episode, std::move(policy), machine, [] { return true; });
}

EpisodeResult run_episode(const Episode& episode, std::unique_ptr<agent::ScalingPolicy> policy,
                          Machine& machine, const std::function<bool()>& go_on) {
  agent::AgentSetup setup{.scaling = std::string(policy->name()),
                          .slot = episode.slot,
                          .heartbeat = Duration::zero(),
                          .keeps_records = false};
  setup.make_policy = [&](std::string_view) { return std::move(policy); };
  Dispatcher dispatcher(episode);
  // Booting fails only if the factory does.
  SimulatedAgent host = SimulatedAgent::boot(machine, dispatcher, std::move(setup)).value();

  EpisodeResult result;
  while (!dispatcher.is_done() && go_on()) {
    if (dispatcher.has_news(machine.now())) host.deliver(dispatcher.orders(machine.now()));
    const Time next = std::max(machine.now(), std::min(host.next_event(), dispatcher.next_arrival()));
    if (next == never) break;
    for (const HostReport& report : host.run_until(next)) dispatcher.read(report, result);
  }
  result.energy = machine.working_energy();
  return result;
}

}  // namespace wattle::sim
