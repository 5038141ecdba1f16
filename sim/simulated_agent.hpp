#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "agent/logic/agent.hpp"
#include "sim/machine.hpp"

namespace wattle::sim {

/// Knows what a container really runs, which its assignment does not say.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Starts the attempt's process on the machine.
  virtual void start(Machine& machine, const Assignment& assignment) = 0;
  /// Called just before the process is removed from it.
  virtual void on_end(const Assignment& /*assignment*/, const Process& /*process*/, Ending /*ending*/) {}
};

/// What the agent's daemon is to a real host: it binds `agent::Agent` to a modelled machine. Orders go in and
/// reports come out. Its disk and its engine answer at once, and never fail.
class SimulatedAgent {
 public:
  /// The machine and the engine must outlive it. The setup's capacity and curve are taken from the machine.
  static Result<SimulatedAgent> boot(Machine& machine, Engine& engine, agent::AgentSetup setup,
                                     std::int32_t gpus_in_outside_use = 0);

  /// At the machine's present time. They take effect in the next `run_until`.
  void deliver(const HostOrders& orders) { agent_.on_orders(orders, machine_->now()); }
  /// `never` on a host where nothing will happen.
  [[nodiscard]] Time next_event() const {
    return std::min({agent_.next_wakeup(), machine_->next_change(), next_sample_});
  }
  /// Plays all events up to and including `time`, and returns the reports that the agent sent.
  std::vector<HostReport> run_until(Time time);

  [[nodiscard]] const std::optional<agent::ShutDown>& shut_down() const { return shut_down_; }
  /// Since the last call.
  std::uint64_t take_resizes() { return std::exchange(resizes_, 0); }

 private:
  SimulatedAgent(Machine& machine, Engine& engine, agent::Agent agent)
      : machine_(&machine), engine_(&engine), agent_(std::move(agent)) {}

  void react(bool machine_changed);
  void sample();
  /// Whether there were any.
  bool perform_all(std::vector<agent::Effect> effects);
  void end(AttemptId attempt, Outcome outcome);

  void perform(const agent::Save& save) { agent_.on_saved(save.id); }
  void perform(const agent::Prepare& prepare) { agent_.on_prepared(prepare.assignment.attempt); }
  void perform(const agent::Start& start);
  void perform(const agent::Stop& stop);
  void perform(const agent::Expect& expect) { agent_.on_expected(expect.arrival.from, {}); }
  void perform(const agent::Offers& /*offers*/) {}
  void perform(const agent::Relay& /*relay*/) {}
  void perform(const agent::HandsOff& /*hands_off*/) {}
  void perform(const agent::Resize& resize);
  void perform(const agent::FollowLogs& /*follow*/) {}
  void perform(const agent::CheckHealth& /*check*/) {}
  void perform(const agent::CollectLogs& collect) { agent_.on_logs_collected(collect.attempt); }
  void perform(const agent::Remove& remove) { agent_.on_removed(remove.attempt); }
  void perform(agent::SendReport& send) { reports_.push_back(std::move(send.report)); }
  void perform(const agent::CheckShutdown& check) {
    agent_.on_shutdown_checked(check.request, {}, machine_->now());
  }
  void perform(const agent::ShutDown& shut_down) { shut_down_ = shut_down; }

  Machine* machine_;
  Engine* engine_;
  agent::Agent agent_;
  std::vector<HostReport> reports_;
  Time next_sample_ = never;
  bool changed_since_sample_ = false;
  std::optional<agent::ShutDown> shut_down_;
  std::uint64_t resizes_ = 0;
};

}  // namespace wattle::sim
