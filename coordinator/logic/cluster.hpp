#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/logic/host.hpp"
#include "coordinator/logic/job.hpp"
#include "coordinator/logic/settings.hpp"
#include "core/random.hpp"

namespace wattle::coordinator {

inline constexpr std::string_view automation = "wattle";

/// The state that the coordinator's parts share. Whoever changes a record says so here, which keeps the
/// indexes right and gathers the next transaction.
class Cluster {
 public:
  Cluster(const Records& stored, Settings defaults, Time now);

  Settings settings;
  Counters counters;
  Random random{0};           ///< For the policies.
  std::vector<Host> hosts;    ///< Indexed by HostId.
  std::map<JobId, Job> jobs;  ///< Unfinished, or finished but not yet stored as such.
  std::unordered_map<AttemptId, TaskId> live_attempts;

  // Work that one part leaves for another.
  std::vector<TaskId> newly_queued;
  bool room_changed = true;
  bool power_changed = true;
  std::set<HostId> orders_changed;

  Host& host(HostId id) { return hosts[number(id)]; }
  [[nodiscard]] const Host& host(HostId id) const { return hosts[number(id)]; }
  Job& job(JobId id) { return jobs.at(id); }
  Task& task(TaskId id) { return job(id.job).tasks[id.index]; }
  [[nodiscard]] const Job* find_job(JobId id) const;
  [[nodiscard]] const Host* find_host(std::string_view name) const;

  void claim(Task& task, HostId host_id, const Resources& resources);
  void release(Task& task, Time now);
  /// For a task whose own and whose peers' hosts are already in their records.
  void claim_where_recorded(Task& task);

  void changed(const Job& job) { changed_jobs_.insert(job.record.id); }
  void changed(const Task& task) { changed_tasks_.insert(task.record.id); }
  /// Also has placement and power look at the host again.
  void changed(const Host& host);
  void changed_energy(const Host& host) { changed_hosts_.insert(host.id()); }
  void changed_setting(std::string_view name, std::string value);

  void log(Event event) { pending_.events.push_back(std::move(event)); }
  void log(const Host& host, Time now, std::string kind, std::string text,
           std::string_view actor = automation);
  void log(const Task& task, Time now, std::string kind, std::string text);

  /// All that changed since the last call, if anything did.
  std::optional<Records> take_changes();

 private:
  std::set<JobId> changed_jobs_;
  std::set<TaskId> changed_tasks_;
  std::set<HostId> changed_hosts_;
  Records pending_;
};

}  // namespace wattle::coordinator
