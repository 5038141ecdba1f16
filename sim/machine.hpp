#pragma once

#include <map>
#include <vector>

#include "agent/logic/scaling/tracked_container.hpp"
#include "core/energy.hpp"
#include "core/ids.hpp"
#include "core/resources.hpp"
#include "sim/program.hpp"

namespace wattle::sim {

struct Process {
  Program program;
  Cores request;
  Bytes memory;
  Cores limit;
  double work_left = 0;  ///< In seconds on one core.
  double busy = 0;       ///< The cores that it runs on now.
  CoreSeconds cpu;
  Duration age{};
  Duration throttled{};

  [[nodiscard]] double speed() const { return program.speed(busy); }
  /// What its cgroup would show.
  [[nodiscard]] agent::Usage usage() const;
};

/// The hardware and kernel of a modelled host. Speeds and power are constant between two changes, so time
/// moves in jumps and the energy is exact.
class Machine {
 public:
  Machine(Resources capacity, PowerCurve curve, Time now = {})
      : capacity_(capacity), curve_(curve), now_(now) {}

  /// It begins with its request as its limit.
  void start(AttemptId attempt, const Program& program, Cores request, Bytes memory);
  void set_limit(AttemptId attempt, Cores limit);
  void remove(AttemptId attempt);

  /// When the next process will have no work left, or `never`.
  [[nodiscard]] Time next_exit() const;
  /// `time` must not be past `next_exit`.
  void run_until(Time time);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Resources& capacity() const { return capacity_; }
  [[nodiscard]] const PowerCurve& curve() const { return curve_; }
  [[nodiscard]] const std::map<AttemptId, Process>& processes() const { return processes_; }
  /// Drawn while it had something to run. What an empty host draws is for whoever switches it to add.
  [[nodiscard]] Joules working_energy() const { return working_energy_; }

 private:
  void share_cores();

  Resources capacity_;
  PowerCurve curve_;
  Time now_;
  std::map<AttemptId, Process> processes_;
  Joules working_energy_;
};

}  // namespace wattle::sim
