#pragma once

#include <map>

#include "coordinator/logic/planner/ticket.hpp"
#include "core/tariff.hpp"

namespace wattle::coordinator {

/// Books units into the cheapest or cleanest hours that their slack reaches, and no more into an hour than
/// the hosts can do in it.
class Calendar {
 public:
  /// The best time to start, from `now` to `last`. It is `now` unless another is clearly better.
  Time book(TaskId first, const Ticket& ticket, const Tariff& tariff, Cores fleet, Time now, Time last);
  /// The start that it has booked for the unit, if any.
  [[nodiscard]] std::optional<Time> start_of(TaskId first) const;
  /// The unit has started. Its work stays on the calendar.
  void close(TaskId first) { bookings_.erase(first); }
  void cancel(TaskId first);

 private:
  struct Booking {
    Time start;
    Duration lasts{};
    CoreSeconds work;
  };

  /// Calls `visit` with each period that the booking touches, and its work in that period.
  static void each_period(const Booking& booking, const auto& visit);

  std::map<TaskId, Booking> bookings_;
  std::map<std::int64_t, CoreSeconds> booked_;
};

}  // namespace wattle::coordinator
