#pragma once

// The one check under every migration policy: a move gets into a plan only if it may be carried out.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/fit.hpp"
#include "coordinator/logic/placement/pull.hpp"

namespace wattle::coordinator {

/// Why a task may not leave its host. Time can lift those from `host_refused` on.
enum class Immobility {
  not_allowed,
  publishes_ports,
  would_stop_a_service,
  no_checkpoints,
  host_refused,
  moved_too_often,
  misses_deadline,
  ends_sooner
};

/// For a running task.
std::optional<Immobility> immobility(const Cluster& cluster, const Task& task, Time now);
std::string describe(Immobility reason, const Task& task, Time now);

/// An operator wants its tasks to leave, and it can hand them over.
bool is_being_emptied(const Host& host);

/// A running task whose owner allows moves, on a host that can hand it over.
struct Movable {
  TaskId id;
  HostId host{};
  Resources size;  ///< Its request and memory.
  Cores limit;     ///< As its host last reported it.
  Duration age{};  ///< Of its present attempt.
};

struct Move {
  Movable task;
  HostId to{};
  std::string_view reason;  ///< Static text, such as "its host is underloaded".
};

/// One round's moves. It changes no host, so dropping it undoes it.
class MovePlan {
 public:
  MovePlan(const Cluster& cluster, Time now);

  [[nodiscard]] const Cluster& cluster() const { return *cluster_; }
  /// The hosts that tasks may leave or go to: awake, and able to hand tasks over. A move wakes no host.
  [[nodiscard]] std::span<const Host* const> hosts() const { return hosts_; }
  /// Its cores and memory in use once the moves so far are done. The bandwidth is an upper bound.
  [[nodiscard]] Resources load(const Host& host) const {
    const Change& change = changes_[number(host.id())];
    return host.load() + change.coming - change.going;
  }
  /// Those that are not yet in the plan, oldest job first.
  [[nodiscard]] std::vector<Movable> movable(const Host& host) const;
  /// Whether moving all of `movable` would leave it empty.
  [[nodiscard]] bool can_be_emptied(const Host& host) const;
  [[nodiscard]] Pull pull_on(const Movable& task) const;

  /// Room that a move frees is not given out in the same round: its task holds it until it has gone.
  [[nodiscard]] std::optional<Misfit> misfit(const Movable& task, const Host& target) const;
  /// False, with nothing changed, if there is a `misfit`.
  bool add(const Movable& task, const Host& target, std::string_view reason);
  /// Takes back all but the first `count` moves.
  void keep_first(std::size_t count);
  [[nodiscard]] const std::vector<Move>& moves() const { return moves_; }
  /// Whether a later round might allow more, though no load has changed.
  [[nodiscard]] bool met_a_passing_obstacle() const { return met_a_passing_obstacle_; }

 private:
  struct Change {
    Resources coming;
    Resources going;
  };
  /// Bandwidth that a move adds to a host.
  using Traffic = std::vector<std::pair<HostId, BitsPerSecond>>;

  [[nodiscard]] bool is_movable(const Task& task) const;
  [[nodiscard]] std::optional<HostId> other_host(const Task& task) const;
  [[nodiscard]] Traffic added_traffic(const Task& task, HostId to) const;
  [[nodiscard]] std::optional<Misfit> link_misfit(const Task& task, const Host& target) const;
  void book(const Move& move, double sign);

  const Cluster* cluster_;
  Time now_;
  std::vector<const Host*> hosts_;
  std::vector<Change> changes_;  ///< Indexed by HostId.
  std::vector<Move> moves_;
  std::map<TaskId, HostId> planned_;
  mutable bool met_a_passing_obstacle_ = false;
};

}  // namespace wattle::coordinator
