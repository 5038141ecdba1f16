#pragma once

#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/planner/calendar.hpp"
#include "coordinator/logic/planner/line.hpp"
#include "coordinator/logic/planner/survey.hpp"

namespace wattle::coordinator {

/// Keeps the fewest and most efficient hosts full. A unit with slack waits in a line for room on those, and
/// wakes another host only when its time is up or the line would fill one. docs/planner.md has the reasons.
class PlannerPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override;
  [[nodiscard]] bool reads_curves() const override { return false; }
  Round call_up(const Cluster& cluster, Time now, const Revise& revise) override;
  void on_withdrawn(TaskId first) override;

 private:
  using Fleet = Survey::Fleet;
  struct Turn {
    const Cluster& cluster;
    Time now;
    const Revise& revise;
  };

  std::optional<Proposal> wait_for_better_hours(const PlacementView& view, Ticket& ticket,
                                                const Fleet& fleet);
  std::vector<HostId> hosts_at_once(const PlacementView& view, const Ticket& ticket, bool may_wake);
  Proposal start_now(const PlacementView& view, const Ticket& ticket);
  Proposal join_line(const Cluster& cluster, TaskId first, Ticket ticket, const Fleet& fleet, Time now);

  void rate_line_anew(const Turn& turn);
  bool probe(const Turn& turn);
  void fill_open_hosts(const Turn& turn);
  Berth* host_worth_waking(const Turn& turn);
  void start(const Turn& turn, TaskId first, std::vector<HostId> hosts, std::string_view merit);
  [[nodiscard]] Cores outlook(const Cluster& cluster, Time now) const;
  /// The next deadline of a blocked unit. Those in the line that can wait past it leave the gaps to that one.
  [[nodiscard]] Time yields_until(Time now) const;

  Survey survey_;
  Line line_;
  std::set<Line::Place> blocked_;  ///< Units whose time is up and that found no room, by deadline.
  Calendar calendar_;
  std::uint64_t rated_after_ = 0;  ///< This many runs had ended when the line was last rated.
  Time probe_ends_ = never;        ///< If it speeds up in proportion.
  std::optional<Time> probing_until_;
};

}  // namespace wattle::coordinator
