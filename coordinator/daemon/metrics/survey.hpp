#pragma once

// The cluster in plain figures, which another thread can make a page of.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/logic/coordinator.hpp"

namespace wattle::coordinator {

inline constexpr std::array<std::string_view, 8> host_states{"invited",  "on",    "silent", "closing",
                                                             "stopping", "stuck", "off",    "waking"};
inline constexpr std::array unfinished_states{TaskState::queued, TaskState::assigned, TaskState::running,
                                              TaskState::unknown};

struct HostCounters {
  std::vector<HostEnergy> energy;  ///< One for each source and scope that it has had.
  std::uint32_t offs = 0;
  std::uint32_t ons = 0;
  Duration verified_time_off{};
};

/// Its views are of literals.
struct HostFigures {
  HostId id{};
  std::string name;
  bool removed = false;  ///< It then counts in the cluster's energy alone.
  std::string_view state;
  std::string_view why_off;  ///< Empty unless it is off.
  std::string_view why_on;   ///< Empty unless it is on, and staying so.
  std::string_view hold;
  bool drained = false;
  std::vector<std::string_view> faults;
  Cores cores;
  Cores claimed;
  std::optional<FittedCurve> fitted;
  HostCounters counters;
};

struct ClusterFigures {
  std::vector<HostFigures> hosts;  ///< Indexed by HostId.
  // Of unfinished jobs.
  std::map<TaskState, std::size_t> jobs;
  std::map<TaskState, std::size_t> tasks;
  std::size_t late_jobs = 0;
  Duration most_late{};
  Duration longest_wait{};
  Cores queued_cores;
  std::size_t moves_under_way = 0;

  bool panic = false;
  bool advises = false;
  std::optional<Watts> power_cap;

  bool store_up = true;
  Duration store_wait{};
};

/// Takes a survey in slices, between which the cluster may change.
class SurveyWalk {
 public:
  // A slice ends with a whole job.
  static constexpr std::size_t hosts_per_slice = 500;
  static constexpr std::size_t tasks_per_slice = 5'000;

  /// True once the survey is whole.
  bool step(const Coordinator& logic, Time now);
  [[nodiscard]] ClusterFigures result() && { return std::move(survey_); }

 private:
  ClusterFigures survey_;
  JobId next_job_{};
};

/// All slices at once.
ClusterFigures survey_of(const Coordinator& logic, Time now);

/// Turns hosts' stored totals into counters that begin at 0 and never fall. The totals themselves can step
/// back, as after a crash that forgot their last minute, and Prometheus would take that for a reset and
/// count all of them again.
class SinceStart {
 public:
  explicit SinceStart(const ClusterFigures& start);

  void rebase(ClusterFigures& survey);

 private:
  std::vector<HostCounters> start_;
  std::vector<HostCounters> shown_;
};

}  // namespace wattle::coordinator
