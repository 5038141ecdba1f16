#pragma once

// What `wattle top` shows of a cluster. Programs read it, so fields are only ever added.

#include <map>
#include <queue>
#include <string>
#include <tuple>
#include <vector>

#include "coordinator/daemon/views.hpp"

namespace wattle::coordinator {

/// Sums the cluster up and picks the rows most worth showing, in slices between which the cluster may change.
class Overview {
 public:
  static constexpr std::size_t most_rows = 10'000;

  /// `rows` is the most of hosts, and the most of tasks.
  explicit Overview(std::size_t rows) : rows_(std::min(rows, most_rows)) {}

  /// True once it is whole.
  bool step(const Coordinator& logic, Time now);

  [[nodiscard]] Json head(const Coordinator& logic, Time now) const;
  /// A line of JSON for each row, `{"host": …}` or `{"task": …}`, so that no slice has to write them all.
  [[nodiscard]] const std::string& lines() const { return lines_; }

 private:
  enum class Stage { hosts, jobs, host_rows, task_rows, whole };

  /// Keeps the first few by rank, of however many it is offered.
  template <class Id>
  class Foremost {
   public:
    void offer(int urgency, double size, Id id, std::size_t most);
    /// Call it once.
    std::vector<Id> take();

   private:
    std::priority_queue<std::tuple<int, double, Id>> kept_;
  };

  struct Draw {
    Watts watts;
    std::size_t hosts = 0;
  };

  // Each returns whether its stage is over.
  bool count_hosts(const Cluster& cluster);
  bool count_jobs(const Cluster& cluster);
  bool write_hosts(const Coordinator& logic, Time now);
  bool write_tasks(const Cluster& cluster);

  std::size_t rows_;
  Stage stage_ = Stage::hosts;
  std::size_t place_ = 0;  ///< Within the stage.
  JobId next_job_{};

  std::map<std::string_view, std::size_t> hosts_;
  std::map<std::pair<EnergyScope, EnergySource>, Draw> draws_;
  std::size_t unmetered_ = 0;
  std::map<TaskState, std::size_t> jobs_;
  std::size_t placed_tasks_ = 0;

  Foremost<HostId> foremost_hosts_;
  Foremost<TaskId> foremost_tasks_;
  std::vector<HostId> shown_hosts_;
  std::vector<TaskId> shown_tasks_;
  std::string lines_;
};

}  // namespace wattle::coordinator
