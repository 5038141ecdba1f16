#pragma once

#include <optional>

#include "sim/ledger.hpp"
#include "sim/running_jobs.hpp"
#include "sim/simulated_agent.hpp"

namespace wattle::sim {

/// One host of a simulated cluster: its machine, its power switch and, while it is on, its agent.
class SimulatedHost final : private Engine {
 public:
  /// What the hosts of a run share.
  struct Site {
    RunningJobs& jobs;
    Ledger& ledger;
    Schedule& schedule;
    Time last_switch;
    std::uint64_t power_ons = 0;
    std::uint64_t power_offs = 0;
    std::uint64_t resizes = 0;
  };

  /// It begins off, unless told otherwise. Each of its boots starts an agent with `setup`.
  SimulatedHost(std::size_t id, const HostType& type, agent::AgentSetup setup, Site& site);
  // Its agent points into it.
  SimulatedHost(const SimulatedHost&) = delete;

  void begin_on() { up_at_ = Time{}; }
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] Time next_event() const { return agent_ ? agent_->next_event() : up_at_; }
  /// `now` must not be past `next_event`. Returns what its agent sent.
  Result<std::vector<HostReport>> run_until(Time now);
  void deliver(const HostOrders& orders, Time now);
  void add_traffic(BitsPerSecond traffic) { machine_.add_traffic(traffic); }

  /// As its BMC would answer, and obey.
  [[nodiscard]] bool is_on(Time now) const { return agent_ || up_at_ != never || now < down_at_; }
  void switch_on(Time now);

  /// Books the state that it is left in, once all that happens at `now` has happened.
  void close_instant(Time now);

 private:
  void start(Machine& machine, const Assignment& assignment) override {
    site_->jobs.start(id_, machine, assignment);
  }
  void on_end(const Assignment& assignment, const Process& process, Ending ending) override {
    site_->jobs.on_end(id_, assignment, process, ending, machine_.now());
  }
  void switch_off(bool to_sleep, Time now);

  std::size_t id_;
  const HostType* type_;
  Site* site_;
  Machine machine_;
  std::optional<SimulatedAgent> agent_;
  Time up_at_ = never;  ///< While it wakes.
  Time down_at_;
  bool asleep_ = false;
  agent::AgentSetup setup_;
};

}  // namespace wattle::sim
