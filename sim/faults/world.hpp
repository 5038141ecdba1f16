#pragma once

// The two real state machines in virtual time, joined by a network, disks, engines and BMCs that fail on
// request. A task runs for its `runtime`. The image "missing" cannot be pulled, "slow" takes a minute to, and
// "false" exits with 1.

#include <functional>
#include <stdexcept>

#include "coordinator/logic/coordinator.hpp"
#include "core/random.hpp"
#include "sim/faults/node.hpp"

namespace wattle::faults {

/// For what cannot fail in a world that is sound. A trial reports the exception as its finding.
template <class T>
T granted(Result<T> result) {
  if (!result) throw std::logic_error(describe(result.error()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

class World {
 public:
  static constexpr Duration boot_time = 30s;
  static constexpr Duration shutdown_time = 10s;
  static constexpr Duration engine_time = 50ms;
  static constexpr Duration move_step_time = 2s;  ///< To make a checkpoint, and again to fetch it.

  /// All that the coordinator has committed.
  struct Disk {
    coordinator::Counters counters;
    std::map<JobId, coordinator::JobRecord> jobs;
    std::map<TaskId, coordinator::TaskRecord> tasks;
    std::map<HostId, coordinator::HostRecord> hosts;
    std::map<std::string, std::string> settings;
    std::vector<coordinator::MeasuredMove> moves;
    std::vector<coordinator::Event> events;
    std::map<std::uint32_t, coordinator::AccountRecord> accounts;
  };

  /// It has no coordinator until `start_coordinator`.
  explicit World(std::uint64_t seed) : random{seed} {}
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  /// Joins a host, and runs until it has reported.
  Node& add_host(Cores cores = 8_cores, Bytes memory = 8_GiB,
                 const std::function<void(HostFacts&)>& adjust = {});
  /// Also gives it a switch and consent, and has it pass its power test.
  Node& add_switched_host(const std::optional<PowerSwitch>& power_switch = {},
                          const std::function<void(HostFacts&)>& adjust = {});
  coordinator::HostCommands operate() { return logic().hosts("operator", clock_of(head)); }

  void run_for(Duration span);
  /// Returns whether it came true in time. It is asked after each step.
  bool run_until(const std::function<bool()>& condition, Duration limit = 1h);

  /// What was not yet on disk is lost.
  void kill_coordinator();
  void start_coordinator();
  static void kill_agent(Node& node) { node.agent.reset(); }
  void start_agent(Node& node);
  void cut_power(Node& node);
  void power_on(Node& node);
  void look_at_gpus(Node& node) const;
  /// Ends a container as if its program had.
  void end(Node& node, AttemptId attempt, const Outcome& outcome);

  [[nodiscard]] bool has_coordinator() const { return logic_.has_value(); }
  coordinator::Coordinator& logic() { return *logic_; }
  const coordinator::Host& host(const Node& node) { return logic().cluster().host(node.id); }
  [[nodiscard]] Time clock_of(const Process& process) const { return now + process.clock_ahead; }

  Time now{std::chrono::sys_days{std::chrono::year{2027} / 1 / 1}};
  Random random;
  Process head;  ///< The coordinator's.
  std::deque<Node> nodes;
  Disk disk;
  std::map<TaskId, int> starts;    ///< How often a container really started, for each task.
  std::map<TaskId, Duration> ran;  ///< By all its containers that have ended.
  std::size_t most_assignments_sent = 0;

  Duration write_time = 5ms;
  bool disk_full = false;   ///< The coordinator's. It retries until this is false.
  double message_loss = 0;  ///< As many again are repeated.
  Duration most_message_delay = 1ms;

 protected:
  void later(Duration delay, std::function<void()> action);

  // Where a trial watches, and where a test plants a bug.
  virtual void perform(const coordinator::Effect& effect);
  virtual void perform(Node& node, const agent::Effect& effect);
  /// Whether the coordinator has taken it.
  virtual bool deliver(Node& node, const HostReport& report);
  virtual void confirm(WriteId write) { logic().on_stored(write); }
  /// The end of an orderly shutdown.
  virtual void go_off(Node& node) { cut_power(node); }
  virtual void commit(const coordinator::Records& changes);
  virtual coordinator::Records load();
  virtual void commit(Node& node, const agent::Save& write);
  /// Also counts the start in `boots`.
  virtual std::vector<agent::AttemptRecord> load(Node& node);

 private:
  /// The action waits while that process is frozen, and is dropped if it has ended.
  void later_on(Node& node, Duration delay, std::function<void()> action);
  void later_on_coordinator(Duration delay, std::function<void()> action);
  void transmit(Node& node, const std::function<void()>& arrive);
  [[nodiscard]] Time wakeup_of(const Process& process, Time on_its_clock) const;
  void step();
  void write_waiting();
  void write_waiting(Node& node);

  // Each says whether the effect is one of its kind.
  bool perform_power(Node& node, const agent::Effect& effect);
  bool perform_move(Node& node, const agent::Effect& effect);
  static bool perform_limits(Node& node, const agent::Effect& effect);

  void show(Node& node, AttemptId attempt) const;
  void hand_over(Node& node, AttemptId attempt);
  void fetch(Node& node, const Assignment& assignment, Time give_up);
  void prepare(Node& node, const Assignment& assignment);
  void start(Node& node, AttemptId attempt);

  std::optional<coordinator::Coordinator> logic_;
  std::uint64_t coordinator_starts_ = 0;
  std::deque<coordinator::Store> unwritten_;
  std::multimap<Time, std::function<void()>> timers_;
};

}  // namespace wattle::faults
