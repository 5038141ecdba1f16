#include "coordinator/logic/planner/calendar.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::coordinator {
namespace {

constexpr Duration period = 15min;
constexpr Duration horizon = 7 * 24h;
// A later start must be better by this share.
constexpr double least_gain = 0.03;
// The rest is left for work that cannot wait, and for estimates that are too low. Twice this share saves
// a few percent more money, but wakes the least efficient hosts, and so uses more energy and more CO2e.
constexpr double bookable_share = 0.35;

std::int64_t period_of(Time time) { return time.time_since_epoch() / period; }

}  // namespace

void Calendar::each_period(const Booking& booking, const auto& visit) {
  const Time end = booking.start + booking.lasts;
  for (std::int64_t index = period_of(booking.start); Time(index * period) < end; ++index) {
    const Time from(index * period);
    const Duration within = std::min(end, from + period) - std::max(booking.start, from);
    visit(index, booking.work * (to_seconds(within) / to_seconds(booking.lasts)));
  }
}

Time Calendar::book(TaskId first, const Ticket& ticket, const Tariff& tariff, Cores fleet, Time now,
                    Time last) {
  cancel(first);
  booked_.erase(booked_.begin(), booked_.lower_bound(period_of(now)));
  Booking booking{now, std::clamp<Duration>(ticket.lasts, 1s, horizon), ticket.work};
  const std::optional<double> at_present = tariff.mean(now, now + booking.lasts);
  if (!at_present) return now;

  std::vector<std::pair<double, Time>> better;
  for (Time start((period_of(now) + 1) * period); start <= std::min(last, now + horizon); start += period) {
    const std::optional<double> mean = tariff.mean(start, start + booking.lasts);
    if (mean && *mean < *at_present - least_gain * std::abs(*at_present)) better.emplace_back(*mean, start);
  }
  // Hours of one price differ only by rounding, and the earliest of them is the safest.
  const double grain = std::max(std::abs(*at_present), 1e-9) * 1e-3;
  std::ranges::stable_sort(better, {}, [&](const auto& one) { return std::round(one.first / grain); });
  for (const auto& [mean, start] : better) {
    bool fits = true;
    each_period({start, booking.lasts, booking.work}, [&](std::int64_t index, CoreSeconds work) {
      const auto taken = booked_.find(index);
      fits &= taken == booked_.end() || taken->second + work <= fleet * period * bookable_share;
    });
    if (!fits) continue;
    booking.start = start;
    break;
  }
  each_period(booking, [&](std::int64_t index, CoreSeconds work) { booked_[index] += work; });
  bookings_.emplace(first, booking);
  return booking.start;
}

std::optional<Time> Calendar::start_of(TaskId first) const {
  const auto found = bookings_.find(first);
  return found == bookings_.end() ? std::nullopt : std::optional(found->second.start);
}

void Calendar::cancel(TaskId first) {
  const auto found = bookings_.find(first);
  if (found == bookings_.end()) return;
  each_period(found->second, [&](std::int64_t index, CoreSeconds work) {
    if (const auto taken = booked_.find(index); taken != booked_.end()) taken->second -= work;
  });
  bookings_.erase(found);
}

}  // namespace wattle::coordinator
