#pragma once

// From a user's file to something that can be simulated, in two steps: what the file says, read once, and
// then all that has to be assumed, for each seed.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "sim/fleet.hpp"
#include "sim/workload.hpp"

namespace wattle::sim {

struct SkippedRows {
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;

  bool operator==(const SkippedRows&) const = default;
};

struct InputContent;

struct Input {
  std::string name;    ///< As the user gave it.
  std::string format;  ///< For people: "Standard Workload Format".
  std::string sha256;  ///< Of its bytes as they came, in hexadecimal; empty if it is generated.
  std::map<std::string, SkippedRows> skipped;  ///< By reason.
  std::shared_ptr<const InputContent> content;

  [[nodiscard]] std::uint64_t skipped_rows() const;
};

/// `name` is a path, "-" for standard input, or "generate:KIND" for a workload that each seed draws anew.
/// The format is recognised from the content.
Result<Input> read_input(const std::string& name);

struct ClusterFile {
  Fleet fleet;
  std::string sha256;
  std::vector<std::string> assumptions;  ///< Whole sentences, about what the file leaves out.
};

/// A cluster file, or one of the tables of machines that come with Alibaba's and Google's traces.
Result<ClusterFile> read_cluster_file(const std::string& path);

/// What an assumption is about, for those that are sometimes left out.
enum class Topic { other, cut_short_runs, estimates, speed_up, deadlines, moves };

/// What the user chose. For the rest, the input's own word holds, or else a default that is then stated.
struct Choices {
  std::optional<Fleet> fleet;
  std::vector<std::string> fleet_assumptions;  ///< Those of the cluster file that `fleet` comes from.
  std::optional<std::uint32_t> hosts;  ///< This many of the input's own hosts, or of the published one.
  /// A job without a deadline gets this many times its run time, and time for a boot. Zero gives it none.
  std::optional<double> deadline_factor;
  Duration slack{};  ///< Added to every deadline.
  /// Where the input does not say: how many times its request a task can keep busy, and Amdahl's share.
  std::optional<double> headroom;
  std::optional<double> parallel;
  /// Replaces the estimates by the true run times, off by a log-normal factor with this sigma.
  std::optional<double> estimate_error;
  double missing_estimates = 0;     ///< The share of tasks whose estimate is taken away.
  bool movable = false;             ///< Lets a log's jobs move.
  std::optional<double> move_cost;  ///< The share that a move adds to a task's remaining work.
  /// In place of a log, a seeded draw from it that lasts this long, with about so many jobs.
  std::optional<Duration> resample;
  std::optional<std::uint32_t> resample_jobs;
  std::set<Topic> unstated;  ///< What is assumed of these has no bearing on the caller, and is not stated.
};

struct Study {
  std::shared_ptr<const Workload> workload;
  Fleet fleet;
  std::vector<std::string> assumptions;  ///< Whole sentences; each names the flag that changes it.
  std::vector<std::string> warnings;     ///< Why the result may mislead.
  bool depends_on_seed = false;
};

/// Threads may call it at once. Where nothing needs changing, the workload is the input's own and no copy.
Result<Study> prepare(const Input& input, const Choices& choices, std::uint64_t seed);

}  // namespace wattle::sim
