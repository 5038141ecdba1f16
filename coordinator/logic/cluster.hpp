#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/logic/host.hpp"
#include "coordinator/logic/image_book.hpp"
#include "coordinator/logic/job.hpp"
#include "coordinator/logic/learning/rhythm.hpp"
#include "coordinator/logic/learning/run_book.hpp"
#include "coordinator/logic/learning/signature_book.hpp"
#include "coordinator/logic/settings.hpp"
#include "coordinator/logic/traffic.hpp"
#include "coordinator/logic/users/accounts.hpp"
#include "core/cap.hpp"
#include "core/random.hpp"
#include "core/tariff.hpp"
#include "models/library.hpp"
#include "models/odts.hpp"

namespace wattle::coordinator {

inline constexpr std::string_view automation = "wattle";

/// The state that the coordinator's parts share. Whoever changes a record says so here, which keeps the
/// indexes right and gathers the next transaction.
class Cluster {
 public:
  Cluster(const Records& stored, Settings defaults, Time now);
  // Its indexes point into it.
  Cluster(const Cluster&) = delete;
  Cluster(Cluster&&) = default;

  /// False where nothing is stored, and no event or environment is read.
  bool keeps_records = true;

  Settings settings;
  Counters counters;
  Random random{0};         ///< For the policies.
  std::vector<Host> hosts;  ///< Indexed by HostId.
  /// Unfinished, or finished but not yet stored as such. `add` and `erase` change it.
  std::map<JobId, Job> jobs;
  std::multimap<JobId, JobId> dependents;  ///< The jobs that wait for each.
  Accounts accounts;
  std::vector<Cap> caps;
  Resources whole;  ///< Of all hosts together.

  std::size_t movable_tasks = 0;  ///< That hold room on a host, and may move.
  std::set<TaskId> moving;
  std::vector<MeasuredMove> measured_moves;  ///< The latest, oldest first.
  /// Where moves are modelled, they take no time and add this share to the work left.
  std::optional<double> modelled_move_cost;
  Time started;
  ImageBook images;
  std::map<ImageKey, Time> barred_images;  ///< Those that some hosts are barred from, and until when.
  RunBook runs;
  Rhythm rhythm;
  SignatureBook signatures;
  models::Library models;
  models::OdtsLessons lessons;  ///< Until the learner takes them.
  Tariffs tariffs;
  Cores held_back;  ///< The width of the work that placement keeps waiting for room on the hosts that are on.

  // Of the coordinator's own machine.
  std::string own_kernel_boot;
  std::vector<Segment> own_segments;
  TimeZone time_zone;

  bool has_seen_fits = false;  ///< Until then, placement does not look for any.
  TrafficGraph traffic;

  // Work that one part leaves for another.
  std::vector<TaskId> newly_queued;
  std::vector<TaskId> withdrawn;  ///< They were queued, and were cancelled or found running on a host.
  std::set<HostId> room_changed;

  bool load_changed = false;
  std::set<HostId> power_changed;
  std::vector<JobId> newly_ended;
  std::set<HostId> orders_changed;

  Host& host(HostId id) { return hosts[number(id)]; }
  [[nodiscard]] const Host& host(HostId id) const { return hosts[number(id)]; }
  Job& job(JobId id) { return *job_index_.at(id); }
  Task& task(TaskId id) { return job(id.job).tasks[id.index]; }
  [[nodiscard]] const Task& task(TaskId id) const { return job_index_.at(id.job)->tasks[id.index]; }
  [[nodiscard]] const Job* find_job(JobId id) const;
  [[nodiscard]] const Host* find_host(std::string_view name) const;
  /// Those that give this as their address. Several agents may share a machine.
  const std::vector<HostId>& hosts_at(const std::string& address);
  void set_facts(Host& host, const HostFacts& facts);
  [[nodiscard]] Accounts::Measure measure(Time now) const { return {whole, settings.half_life, now}; }

  /// Goes by the estimate alone while `learning` is off.
  [[nodiscard]] Expectation expect(const TaskSpec& spec) const;

  Job& add(Job job);
  void erase(JobId id);

  void claim(Task& task, HostId host_id, const Resources& resources, Time now);
  void release(Task& task, Time now);
  /// For a task whose own and whose peers' hosts are already in their records.
  void claim_where_recorded(Task& task, Time now);
  /// Holds room on another host too, until `release_second`.
  void claim_second(Task& task, HostId other);
  void release_second(Task& task, Time now);
  /// For a task whose record has a move under way: enters it in the indexes, or takes it out.
  void index_move(const Task& task, bool under_way);
  /// Brings the bandwidth that the task and its peers claim into line with where they are, or are going.
  void reclaim_traffic(Task& task);

  void changed(const Job& job);
  void changed(const Task& task);
  /// Also has placement and power look at the host again.
  void changed(const Host& host);
  /// Its host has something to hear of it.
  void changed_orders(const Task& task);
  void changed_energy(const Host& host);
  void changed_setting(std::string_view name, std::string value);
  void changed_measured_moves();
  void review_all_hosts();

  void log(Event event);
  void log(const Host& host, Time now, std::string kind, std::string text,
           std::string_view actor = automation);
  void log(const Task& task, Time now, std::string kind, std::string text);

  /// All that changed since the last call, if anything did.
  std::optional<Records> take_changes();

 private:
  [[nodiscard]] BitsPerSecond traffic_on(HostId host, const Task& task) const;
  void note_if_empty(Host& host, Time now);

  std::unordered_map<JobId, Job*> job_index_;
  std::map<std::string, std::vector<HostId>> address_index_;  ///< Empty until it is needed.
  std::set<JobId> changed_jobs_;
  std::set<TaskId> changed_tasks_;
  std::set<HostId> changed_hosts_;
  Records pending_;
};

}  // namespace wattle::coordinator
