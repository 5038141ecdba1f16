#pragma once

#include <map>
#include <set>

#include "coordinator/logic/planner/ticket.hpp"

namespace wattle::coordinator {

/// The units that could start, and wait for room because they have time. The most urgent is the first.
class Line {
 public:
  using Place = std::pair<Time, TaskId>;

  void add(TaskId first, Ticket ticket) {
    count(ticket, 1);
    order_.emplace(ticket.latest, first);
    tickets_.emplace(first, std::move(ticket));
  }
  void remove(TaskId first) {
    const auto found = tickets_.find(first);
    if (found == tickets_.end()) return;
    count(found->second, -1);
    order_.erase({found->second.latest, first});
    tickets_.erase(found);
    if (tickets_.empty()) work_ = {};
  }

  [[nodiscard]] bool empty() const { return tickets_.empty(); }
  [[nodiscard]] const std::set<Place>& order() const { return order_; }
  [[nodiscard]] const Ticket& ticket(TaskId first) const { return tickets_.at(first); }
  [[nodiscard]] Cores request() const { return request_; }
  [[nodiscard]] Cores width() const { return width_; }
  [[nodiscard]] CoreSeconds work() const { return work_; }

 private:
  void count(const Ticket& ticket, double sign) {
    request_ += ticket.unit->total.cores * sign;
    width_ += ticket.width * sign;
    work_ += ticket.work * sign;
  }

  std::map<TaskId, Ticket> tickets_;
  std::set<Place> order_;
  Cores request_;
  Cores width_;
  CoreSeconds work_;
};

}  // namespace wattle::coordinator
