#pragma once

// The two real state machines in virtual time, joined by a network, disks, engines and BMCs that fail on
// request.

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "agent/logic/agent.hpp"
#include "coordinator/logic/coordinator.hpp"
#include "core/random.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace coordinator;

/// Runs for its `runtime`. The image "missing" cannot be pulled, "slow" takes a minute to, and "false" exits
/// with 1.
TaskSpec task(Cores cores, Duration runtime, Bytes memory = 1_GiB, std::string image = "true");
JobSpec job_of(std::vector<TaskSpec> tasks);

struct Node {
  struct Container {
    Assignment assignment;
    agent::ContainerSighting sighting;
    bool being_handed_over = false;
  };

  HostId id{};
  HostFacts facts;
  std::optional<agent::Agent> agent;
  std::uint64_t boots = 0;
  std::uint64_t kernel_boots = 0;
  std::map<AttemptId, agent::AttemptRecord> saved;
  std::map<AttemptId, Container> containers;
  std::map<AttemptId, Duration> checkpoints;  ///< How long each has yet to run.
  std::vector<Offer> offers;
  bool hands_off = false;
  bool powered = false;
  bool asleep = false;  ///< Its BMC then says "on", as many do.
  bool booting = false;

  // Faults, for a test to set.
  bool cut_off = false;
  bool never_boots = false;
  bool shutdown_hangs = false;
  Duration engine_starts_after{};  ///< Its agent.
  std::optional<bool> bmc_always_says;
  std::vector<std::string> objections;
  std::string switch_error;
  bool behind_a_router = false;  ///< Only a relay's packet wakes it.
  bool fails_tasks = false;
  bool starts_nothing = false;
  bool refuses_arrivals = false;
  bool dump_fails = false;
  bool restore_fails = false;
  bool firewalled = false;   ///< No other agent can fetch from it.
  bool cannot_pull = false;  ///< It has only the images in its facts.
  Health health = Health::passing;
  std::int32_t gpus_in_outside_use = 0;  ///< The first so many.

  int shutdowns_begun = 0;
  int switch_ons = 0;
  std::string card_checked;
  int tasks_killed_by_power = 0;

  [[nodiscard]] int running() const;
};

class Rig {
 public:
  static constexpr Duration boot_time = 30s;
  static constexpr Duration shutdown_time = 10s;
  static constexpr Duration engine_time = 50ms;
  static constexpr Duration move_step_time = 2s;  ///< To make a checkpoint, and again to fetch it.

  explicit Rig(std::uint64_t seed = 1);

  /// Joins a host, and runs until it has reported.
  Node& add_host(Cores cores = 8_cores, Bytes memory = 8_GiB,
                 const std::function<void(HostFacts&)>& adjust = {});
  /// Also gives it a switch and consent, and has it pass its power test.
  Node& add_switched_host(const std::optional<PowerSwitch>& power_switch = {},
                          const std::function<void(HostFacts&)>& adjust = {});

  JobId submit(JobSpec spec, const Owner& owner = {.name = "owner"});
  /// Why it is not accepted, or "accepted".
  std::string refusal_of(JobSpec spec, const Owner& owner = {.name = "owner"});
  void set(std::string_view key, std::string_view value);
  HostCommands operate() { return logic().hosts("operator", now); }

  void run_for(Duration span);
  /// Returns whether it came true in time.
  bool run_until(const std::function<bool()>& condition, Duration limit = 1h);

  bool reaches(const Node& node, PowerState state, Duration limit = 1h) {
    return run_until([&] { return host(node).record.power.state == state; }, limit);
  }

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
  Coordinator& logic() { return *logic_; }
  const Host& host(const Node& node) { return logic().cluster().host(node.id); }
  /// As it is on disk.
  [[nodiscard]] Job stored(JobId id) const;
  [[nodiscard]] TaskState state_of(JobId id) const { return stored(id).state(); }
  [[nodiscard]] int count_events(std::string_view kind) const;
  std::string explain(JobId id);
  std::string explain(const Node& node);

  struct Disk {
    Counters counters;
    std::map<JobId, JobRecord> jobs;
    std::map<TaskId, TaskRecord> tasks;
    std::map<HostId, HostRecord> hosts;
    std::map<std::string, std::string> settings;
    std::vector<MeasuredMove> moves;
    std::vector<Event> events;
    std::map<std::uint32_t, AccountRecord> accounts;
  };

  Time now{std::chrono::sys_days{std::chrono::year{2027} / 1 / 1}};
  Random random;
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

 private:
  /// The action is dropped if that process has ended by then.
  void later_on(Node& node, Duration delay, std::function<void()> action);
  void later_on_coordinator(Duration delay, std::function<void()> action);
  void transmit(Node& node, const std::function<void()>& deliver);
  void step();
  void perform(const Effect& effect);
  void perform(Node& node, const agent::Effect& effect);
  void commit(const Records& changes);
  void write_waiting();
  /// Whether the effect is one of a move's, or of power.
  bool perform_move(Node& node, const agent::Effect& effect);
  bool perform_power(Node& node, const agent::Effect& effect);
  void hand_over(Node& node, AttemptId attempt);
  void fetch(Node& node, const Assignment& assignment, Time give_up);
  void prepare(Node& node, const Assignment& assignment);
  void start(Node& node, AttemptId attempt);

  std::optional<Coordinator> logic_;
  std::uint64_t coordinator_starts_ = 0;
  std::deque<Store> unwritten_;
  std::multimap<Time, std::function<void()>> timers_;
};

}  // namespace wattle::test
