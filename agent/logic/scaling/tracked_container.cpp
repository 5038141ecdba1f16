#include "agent/logic/scaling/tracked_container.hpp"

#include <algorithm>
#include <utility>

namespace wattle::agent {
namespace {

/// Five of the kernel's quota periods. Over less, the use says more about their phase than about the program.
constexpr Duration shortest_window = 500ms;
/// Counters are stale after two slots, but a daemon that samples each second gets at least this long.
constexpr Duration shortest_patience = 3s;
/// Far more than any host could count, and far less than would overflow a sum.
constexpr double most_core_seconds = 1e12;

// A container is pinched if it was throttled in a few periods, and starved if in most or if it used its limit
// up.
constexpr double pinched_periods = 0.05;
constexpr double starved_periods = 0.5;
constexpr double starved_use = 0.97;
constexpr double pinched_growth = 1.25;
/// Left above the measured use, so that a growing appetite shows.
constexpr double headroom = 1.05;
/// A service's load comes in bursts, and its users feel each one that is throttled.
constexpr double service_headroom = 1.5;
static_assert(headroom * starved_use > 1, "a container that keeps its use must not look starved");

/// Past its estimate, a container is taken to have this share of its work so far still ahead.
constexpr double overrun_share = 0.25;
/// For deadlines it always has this share ahead, so that a low estimate does not end its protection.
constexpr double cautious_share = 0.1;

double throttled_share(const Usage& from, const Usage& to) {
  if (to.periods <= from.periods || to.throttled_periods <= from.throttled_periods) return 0;
  return static_cast<double>(to.throttled_periods - from.throttled_periods) /
         static_cast<double>(to.periods - from.periods);
}

}  // namespace

bool is_sane(CoreSeconds amount) { return amount.value >= 0 && amount.value < most_core_seconds; }

Cores waiting_between(const Usage& from, const Usage& to, Duration window) {
  if (to.waited <= from.waited) return {};
  return CoreSeconds{std::min(to_seconds(to.waited) - to_seconds(from.waited), most_core_seconds)} / window;
}

TrackedContainer::TrackedContainer(const ContainerTerms& terms, Time now)
    : terms_(terms),
      labelled_most_(terms.ceiling),
      configured_(terms.request),
      limit_(terms.request),
      used_(terms.request),
      newest_{.at = std::min(terms.started, now)},
      window_start_(newest_),
      heard_(now),
      adopted_(now - newest_.at > shortest_patience) {
  terms_.ceiling = std::max(terms.ceiling, terms.request);
  if (terms.work && (!is_sane(*terms.work) || terms.work->value <= 0)) terms_.work.reset();
  if (terms.found_at) owner_set_limit(*terms.found_at);
}

void TrackedContainer::observe(const Usage& usage, Time now) {
  garbled_ = !is_sane(usage.cpu);
  if (garbled_) return;
  const Sample previous = std::exchange(newest_, {usage, now});
  heard_ = now;
  // After a counter or the clock has gone back, differences mean nothing until the next sample.
  garbled_ = usage.cpu < previous.usage.cpu || now < previous.at;
  if (!garbled_) {
    const CoreSeconds spent = usage.cpu - previous.usage.cpu;
    const CoreSeconds within_request = std::min(spent, terms_.request * (now - previous.at));
    cautious_progress_ += within_request + (spent - within_request) * extra_core_yield;
  }
  if (std::exchange(adopted_, false) || garbled_) {
    window_start_ = newest_;
  } else if (usage.periods > previous.usage.periods || now - previous.at >= shortest_window) {
    // A sample right after the last holds no period, and must not hide what that one showed.
    throttled_ = throttled_share(previous.usage, usage) > pinched_periods;
  }
}

void TrackedContainer::measure() {
  const Duration window = newest_.at - window_start_.at;
  if (window < shortest_window) return;
  used_ = (newest_.usage.cpu - window_start_.usage.cpu) / window;
  const double throttled = throttled_share(window_start_.usage, newest_.usage);
  const Cores waiting = waiting_between(window_start_.usage, newest_.usage, window);
  window_start_ = newest_;

  const bool starved = throttled > starved_periods || used_ / limit_ >= starved_use;
  if (!starved && throttled <= pinched_periods) {
    // Cores that it queued for and did not get are not cores that it has no use for.
    usable_ = (used_ + waiting) * (terms_.service ? service_headroom : headroom) + core_step;
  } else if (usable_ && limit_ + core_step > *usable_) {
    // Being held back under a lower limit than that would have told us nothing new.
    usable_ = starved ? std::nullopt : std::optional(limit_ * pinched_growth + core_step);
  }
}

void TrackedContainer::set_limit(Cores limit) {
  limit_ = limit;
  if (usable_) usable_ = std::max(*usable_, limit);
  window_start_ = newest_;
  throttled_ = false;
}

void TrackedContainer::owner_set_limit(Cores limit) {
  configured_ = limit;
  terms_.ceiling = terms_.found_at ? std::min(limit, labelled_most_) : limit;
  set_limit(limit);
}

void TrackedContainer::describe(ContainerView& view, Cores host_cores, Duration slot, Time now) const {
  view.limit = limit_;
  view.used = used_;
  view.memory = terms_.memory;
  view.service = terms_.service;
  view.ceiling = ceiling(host_cores);
  view.request = request(host_cores);
  view.configured = std::clamp(configured_, view.request, view.ceiling);
  view.stale = garbled_ || now - heard_ > std::max(2 * slot, shortest_patience);
  view.throttled = throttled_ && !view.stale;
  view.usable = usable_ && !view.stale ? std::clamp(*usable_, view.request, view.ceiling) : view.ceiling;
  if (terms_.deadline) view.due_in = *terms_.deadline - now;
  view.serial_share = terms_.serial_share;
  view.age = std::max(now - terms_.started, Duration::zero());
  describe_work(view);
}

void TrackedContainer::describe_work(ContainerView& view) const {
  const CoreSeconds spent = newest_.usage.cpu;
  if (!terms_.work) {
    view.work_left = view.cautious_work_left = spent;
    return;
  }
  view.basis = spent < *terms_.work ? WorkBasis::estimate : WorkBasis::overrun;
  view.work_left = view.basis == WorkBasis::estimate ? *terms_.work - spent : spent * overrun_share;
  view.cautious_work_left = std::max(*terms_.work - cautious_progress_, cautious_progress_ * cautious_share);
}

}  // namespace wattle::agent
