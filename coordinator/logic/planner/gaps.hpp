#pragma once

#include <vector>

#include "coordinator/logic/planner/survey.hpp"

namespace wattle::coordinator {

/// The room on the hosts that are on, or will be, for the units in the planner's line.
class Gaps {
 public:
  explicit Gaps(Survey& survey);

  /// Nothing if the unit had better wait.
  [[nodiscard]] std::vector<HostId> hosts_for(const Cluster& cluster, TaskId first, const Ticket& ticket,
                                              Time now) const;
  /// After the survey has heard of a start.
  void note_filled(Cores request);

  [[nodiscard]] bool empty() const { return roomy_.empty(); }
  // Of the open hosts.
  [[nodiscard]] Cores room() const { return room_; }
  [[nodiscard]] Cores capacity() const { return capacity_; }

 private:
  [[nodiscard]] std::vector<Berth*> berths_for(const Ticket& ticket, Cores widest) const;

  Survey* survey_;
  std::vector<Berth*> roomy_;
  std::vector<Berth*> open_;
  Cores room_;
  Cores capacity_;
  double price_ = 0;  ///< Of the dearest open one.
};

}  // namespace wattle::coordinator
