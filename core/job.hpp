#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/resources.hpp"

namespace wattle {

using Labels = std::map<std::string, std::string>;

inline constexpr std::uint32_t max_tasks_per_job = 10'000;
/// Bounds the pairs of containers that a job's links stand for once each `count` is spelled out.
inline constexpr std::uint32_t max_linked_pairs_per_job = 100'000;
inline constexpr std::int32_t highest_priority = 100;  ///< And its negative is the lowest.

enum class JobKind { batch, service };
enum class OnFull { wait, reject };
enum class Migrate { stay, restart, checkpoint };

struct Mount {
  std::string source;
  std::string target;
  bool read_only = false;

  bool operator==(const Mount&) const = default;
};

struct Port {
  std::uint16_t host = 0;
  std::uint16_t container = 0;
  bool udp = false;

  bool operator==(const Port&) const = default;
};

/// A command that is run inside the container, and exits with 0 while all is well.
struct HealthCheck {
  std::vector<std::string> command;
  Duration interval = 30s;
  Duration timeout = 10s;
  Duration start_period{};    ///< Failures before the first success do not count for this long.
  std::uint32_t retries = 3;  ///< So many failures in a row end the attempt.

  bool operator==(const HealthCheck&) const = default;
};

/// Whose rights a task has, and no more. The coordinator fills it in; no job file can.
struct Submitter {
  std::string name;
  std::vector<std::uint32_t> groups;

  bool operator==(const Submitter&) const = default;
};

struct TaskSpec {
  std::string name;
  std::uint32_t count = 1;
  std::string image;
  std::vector<std::string> command;  ///< Empty runs the image's own.
  Cores cores = 1_cores;             ///< Guaranteed.
  std::optional<Cores> max_cores;
  Bytes memory = 1_GiB;
  std::optional<Duration> runtime;  ///< The owner's estimate, at `cores`.
  std::optional<Duration> time_limit;
  std::uint32_t retries = 0;
  Migrate migrate = Migrate::stay;
  Labels env;
  std::vector<Mount> mounts;
  std::vector<std::string> devices;
  std::vector<Port> ports;
  std::string user;               ///< Empty is the image's own.
  Labels host_labels;             ///< A host must carry all of these.
  Labels labels;                  ///< Put on its containers. Reports group by them.
  std::uint32_t first_index = 0;  ///< Its copies are numbered from here.
  std::int32_t gpus = 0;
  std::string workdir;
  std::optional<Bytes> shm_size;
  std::optional<HealthCheck> health;
  std::optional<Submitter> submitter;  ///< Then `user` is "UID:GID".

  [[nodiscard]] Resources needs() const { return {.cores = cores, .memory = memory, .gpus = gpus}; }
  /// An agent that knows only an earlier one would silently leave out something that the task asks for.
  [[nodiscard]] std::uint32_t least_task_format() const {
    return gpus > 0 || !workdir.empty() || shm_size || health ? 1 : 0;
  }
  bool operator==(const TaskSpec&) const = default;
};

/// Every copy of `tasks[first]` talks to every copy of `tasks[second]`, each pair at `traffic`.
struct Link {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  BitsPerSecond traffic;

  bool operator==(const Link&) const = default;
};

struct JobSpec {
  std::string name;
  JobKind kind = JobKind::batch;
  /// At most one of these two is set. `due_in` counts from submission.
  std::optional<Duration> due_in;
  std::optional<Time> due_at;
  OnFull on_full = OnFull::wait;
  std::vector<TaskSpec> tasks;
  std::vector<Link> links;
  std::int32_t priority = 0;
  std::optional<std::uint32_t> max_parallel;  ///< Of its tasks.
  std::vector<JobId> after;                   ///< These must succeed first.
  std::vector<JobId> after_any;               ///< These must end first, in any way.

  bool operator==(const JobSpec&) const = default;
};

}  // namespace wattle
