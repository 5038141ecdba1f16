#pragma once

// The hosts as the planner sees them: what each costs, when it will be empty, and which ones it keeps filled.

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/planner/ticket.hpp"

namespace wattle::coordinator {

/// The share of its idle draw that a task pays for outlasting the others on an open host, which later work
/// will most likely keep on anyway.
inline constexpr double outlasting_weight = 0.05;

/// Past this many hosts, a unit is weighed against a shortlist and not against all.
inline constexpr std::size_t most_hosts_weighed = 2000;

struct Berth {
  const Host* host = nullptr;
  const PowerCurve* curve = nullptr;
  Availability availability = Availability::closed;
  Cores cores;
  bool stays_on = false;  ///< wattle cannot switch it off, so its idle draw is no cost of the work.
  double price = 0;       ///< Joules for a core-second, when it is full.

  Cores taken;        ///< By its tasks at their widths.
  CoreSeconds work;   ///< That they are expected to have left.
  Time end;           ///< Never before it can take work.
  bool open = false;  ///< The demand needs it, so it is kept full. The others drain.

  [[nodiscard]] Cores free() const { return std::max(cores - taken, Cores{}); }
  [[nodiscard]] Watts draw(const Resources& load) const;
};

/// The work that a task on a host is expected to have left, at or after that host's latest report.
CoreSeconds expected_work_left(const Cluster& cluster, const Task& task, Time when);

/// Whether one host does a core-second for clearly less energy than another.
bool is_cheaper(double price, double other_price);

/// It alone knows whether the cluster is large. If so, it answers from an earlier look, and with a few hosts.
class Survey {
 public:
  /// Of the hosts that can take work.
  struct Fleet {
    Cores cores;
    Cores widest;
    Resources room;
    Duration boot{};  ///< Of the slowest.
  };

  /// On a large cluster, how old it may be where work waits or wakes a host for want of room.
  static constexpr Duration oldest_when_full = 100ms;

  /// `held_back` is demand beside what the hosts have.
  void take(const Cluster& cluster, Cores held_back, Time now);
  /// The same, unless a recent one must do. False then.
  bool refresh(const Cluster& cluster, Cores held_back, Time now);
  static Fleet fleet_of(const Cluster& cluster);
  Fleet recent_fleet(const Cluster& cluster, Time now);
  /// After work was given to these hosts.
  void update(const Cluster& cluster, std::span<const HostId> hosts, Time now);
  /// Counts a host that is off as one to fill.
  void open(Berth& asleep);

  /// Whether the unit is weighed against a `shortlist`.
  [[nodiscard]] static bool shortlists(const Cluster& cluster, const Ticket& ticket);
  /// Whether a shortlist may still be drawn from it.
  [[nodiscard]] bool is_recent(const Cluster& cluster, Time now) const;
  /// Whether a pass over its hosts is cheap enough to follow each start.
  [[nodiscard]] bool is_brief() const { return !is_large_; }
  enum class Among { on, asleep };
  /// The first few that the unit fits, seen afresh. It misses room that has come free since `take`.
  std::vector<Berth*> shortlist(const Cluster& cluster, Among among, const Ticket& ticket, Time now);

  /// Those that are on or will be, in the order in which they are opened.
  [[nodiscard]] const std::vector<Berth*>& on() const { return on_; }
  [[nodiscard]] const std::vector<Berth*>& asleep() const { return asleep_; }
  [[nodiscard]] Cores demand() const { return demand_; }
  /// As many of `on` as can be searched for each unit.
  [[nodiscard]] std::span<Berth* const> sample() const;

  /// The open hosts with room, which moved tasks may go to.
  class Takers {
   public:
    explicit Takers(const Survey& survey);
    /// Those to weigh the next moves against. `is_filled` says what the moves so far have left no room on.
    std::span<const Berth* const> next(const std::function<bool(const Berth&)>& is_filled);

   private:
    std::vector<const Berth*> berths_;
    std::size_t filled_ = 0;
    bool is_large_;
  };

 private:
  /// Working one out reads each of the host's tasks, so it is kept until the host changes.
  struct Outlook {
    std::tuple<std::uint64_t, std::uint64_t, Cores, std::size_t> state;
    Cores taken;
    CoreSeconds work;
    Duration lasts{};
  };

  [[nodiscard]] bool is_older_than(Duration age, const Cluster& cluster, Time now) const;
  void look_at(const Cluster& cluster, Berth& berth, Time now);

  std::vector<Berth> berths_;  ///< Indexed by HostId, like `outlooks_`.
  std::vector<Outlook> outlooks_;
  std::vector<Berth*> on_;
  std::vector<Berth*> asleep_;
  Cores demand_;
  Time taken_;
  bool is_large_ = false;
  Fleet fleet_;
  Time fleet_seen_;
  /// For each list and size of unit, how many berths at its head are known to be too full.
  std::map<std::tuple<Among, Cores, Bytes, std::int32_t, Cores>, std::size_t> too_full_;
};

}  // namespace wattle::coordinator
