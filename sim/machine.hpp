#pragma once

#include <vector>

#include "agent/logic/scaling/tracked_container.hpp"
#include "core/flat.hpp"
#include "core/ids.hpp"
#include "core/resources.hpp"
#include "sim/fleet.hpp"
#include "sim/program.hpp"

namespace wattle::sim {

struct Process {
  Program program;
  Cores request;
  Bytes memory;
  Cores limit;
  double work_left = 0;     ///< In seconds on one core. A service's stays as it is.
  Duration demand_clock{};  ///< How far a service has come in its demand.
  Cores wants;              ///< What it would keep busy now, given the room.
  double busy = 0;          ///< The cores that it runs on now.
  double speed = 0;
  CoreSeconds cpu;
  CoreSeconds cpu_wanted;
  Duration age{};
  Duration throttled{};

  /// Waiting for a core that others hold is not throttling.
  [[nodiscard]] bool is_throttled() const { return limit < wants && busy >= core_count(limit); }
  /// What its cgroup would show.
  [[nodiscard]] agent::Usage usage() const;
};

/// The hardware and kernel of a modelled host. Speeds and power are constant between two changes, so time
/// moves in jumps and the energy is exact.
class Machine {
 public:
  Machine(Resources capacity, const PowerModel& power, Time now = {})
      : capacity_(capacity), power_(power), now_(now) {}

  /// It begins with its request as its limit. A service that has run before goes on from `demand_clock`.
  void start(AttemptId attempt, const Program& program, Cores request, Bytes memory,
             Duration demand_clock = {});
  void set_limit(AttemptId attempt, Cores limit);
  void remove(AttemptId attempt);
  /// To and from other hosts. A negative amount takes it away.
  void add_traffic(BitsPerSecond traffic) { traffic_ += traffic; }

  /// When a process next exits or its demand steps, or `never`.
  [[nodiscard]] Time next_change() const { return settled().next_change; }
  /// `time` must not be past `next_change`.
  void run_until(Time time);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Resources& capacity() const { return capacity_; }
  [[nodiscard]] const PowerCurve& curve() const { return power_.curve; }
  [[nodiscard]] const FlatMap<AttemptId, Process>& processes() const { return settled().processes; }
  /// The same, for a reader of their counters alone: `busy` and `speed` may be out of date.
  [[nodiscard]] const FlatMap<AttemptId, Process>& counters() const { return state_.processes; }
  [[nodiscard]] std::vector<AttemptId> exited() const;
  [[nodiscard]] bool runs_services() const { return services_ > 0; }
  [[nodiscard]] bool empty() const { return state_.processes.empty(); }
  [[nodiscard]] Watts power() const;
  /// Drawn while it had something to run. What an empty host draws is for whoever switches it to add.
  [[nodiscard]] Joules working_energy() const { return working_energy_; }
  /// The CPU time that its processes asked for, and the part of it that they wanted and did not get.
  [[nodiscard]] CoreSeconds requested() const { return requested_; }
  [[nodiscard]] CoreSeconds undelivered() const { return undelivered_; }

 private:
  struct State {
    FlatMap<AttemptId, Process> processes;
    double busy = 0;
    Time next_change = never;
    double lacking = 0;  ///< Cores, below the requests.
    bool stale = false;
  };

  /// Changes come in bursts, so the cores are shared out only when someone looks.
  [[nodiscard]] const State& settled() const {
    if (state_.stale) settle();
    return state_;
  }
  void settle() const;
  void share_scarce_cores() const;

  Resources capacity_;
  PowerModel power_;
  Time now_;
  mutable State state_;
  Bytes memory_;
  BitsPerSecond traffic_;
  std::size_t services_ = 0;
  std::int32_t busy_gpus_ = 0;
  Joules working_energy_;
  Cores requests_;
  CoreSeconds requested_;
  CoreSeconds undelivered_;
};

}  // namespace wattle::sim
