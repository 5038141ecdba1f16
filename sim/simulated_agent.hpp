#pragma once

#include <functional>
#include <map>
#include <vector>

#include "agent/logic/agent.hpp"
#include "sim/machine.hpp"

namespace wattle::sim {

/// What the agent's daemon is to a real host: it binds `agent::Agent` to a modelled machine. Orders go in and
/// reports come out. Its disk and its engine answer at once, and never fail.
class SimulatedAgent {
 public:
  using ProgramOf = std::function<Program(const Assignment&)>;

  /// The machine must outlive it. The setup's capacity and curve are taken from the machine.
  static Result<SimulatedAgent> boot(Machine& machine, agent::AgentSetup setup, ProgramOf program_of);

  /// At the machine's present time. They take effect in the next `run_until`.
  void deliver(const HostOrders& orders) { agent_.on_orders(orders, machine_->now()); }
  /// `never` on a host where nothing will happen.
  [[nodiscard]] Time next_event() const { return std::min(agent_.next_wakeup(), machine_->next_exit()); }
  /// Plays all events up to and including `time`, and returns the reports that the agent sent.
  std::vector<HostReport> run_until(Time time);

  [[nodiscard]] bool has_shut_down() const { return shut_down_; }

 private:
  SimulatedAgent(Machine& machine, agent::Agent agent, ProgramOf program_of)
      : machine_(&machine), agent_(std::move(agent)), program_of_(std::move(program_of)) {}

  void react();
  void end(AttemptId attempt, int exit_code);

  void perform(const agent::Save& save) { agent_.on_saved(save.id); }
  void perform(const agent::Prepare& prepare) { agent_.on_prepared(prepare.assignment.attempt); }
  void perform(const agent::Start& start);
  void perform(const agent::Stop& stop);
  void perform(const agent::Resize& resize) { machine_->set_limit(resize.attempt, resize.limit); }
  void perform(const agent::FollowLogs& /*follow*/) {}
  void perform(const agent::CollectLogs& collect) { agent_.on_logs_collected(collect.attempt); }
  void perform(const agent::Remove& remove) { agent_.on_removed(remove.attempt); }
  void perform(agent::SendReport& send) { reports_.push_back(std::move(send.report)); }
  void perform(const agent::CheckShutdown& check) {
    agent_.on_shutdown_checked(check.request, {}, machine_->now());
  }
  void perform(const agent::ShutDown& /*shut_down*/) { shut_down_ = true; }

  Machine* machine_;
  agent::Agent agent_;
  ProgramOf program_of_;
  std::vector<HostReport> reports_;
  bool shut_down_ = false;
};

}  // namespace wattle::sim
