#include "coordinator/logic/learning/rhythm.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::coordinator {
namespace {

constexpr Duration bucket_length = 30min;
constexpr Duration recent_span = 10min;
constexpr Duration urgent_within = 30min;
constexpr Duration burst_span = 1min;
constexpr std::int64_t day = 24h / bucket_length;
constexpr int weeks_kept = 4;
// The same weekday says more than the last seven days, which mix in the weekend.
constexpr double weekday_weight = 0.75;

std::int64_t bucket_of(Time time) { return time.time_since_epoch() / bucket_length; }

double kept_after(Duration time, Duration span) {
  return std::exp(-std::max(to_seconds(time), 0.0) / to_seconds(span));
}

void add(Rhythm::Pace& pace, Cores request, Duration span) {
  pace.jobs += 1 / to_seconds(span);
  pace.cores += core_count(request) / to_seconds(span);
}

}  // namespace

void Rhythm::note_job(Cores request, Time submitted, std::optional<Time> deadline) {
  if (deadline && *deadline < submitted + urgent_within) {
    Burst burst{submitted, request};
    if (!bursts_.empty())
      burst.cores += bursts_.back().cores * kept_after(submitted - bursts_.back().at, burst_span);
    while (!bursts_.empty() && bursts_.back().cores <= burst.cores) bursts_.pop_back();
    bursts_.push_back(burst);
  }
  while (!bursts_.empty() && bursts_.front().at + 24h < submitted) bursts_.pop_front();

  recent_ = recent(submitted);
  recent_at_ = std::max(recent_at_, submitted);
  add(recent_, request, recent_span);

  const std::int64_t bucket = bucket_of(submitted);
  first_bucket_ = std::min(first_bucket_.value_or(bucket), bucket);
  add(buckets_[bucket], request, bucket_length);
  buckets_.erase(buckets_.begin(), buckets_.lower_bound(bucket - day * 7 * weeks_kept));
}

Rhythm::Pace Rhythm::recent(Time now) const {
  const double kept = kept_after(now - recent_at_, recent_span);
  return {recent_.jobs * kept, recent_.cores * kept};
}

std::optional<Time> Rhythm::last_burst_above(Cores cores) const {
  const auto smaller =
      std::ranges::partition_point(bursts_, [&](const Burst& one) { return one.cores > cores; });
  return smaller == bursts_.begin() ? std::nullopt : std::optional(std::prev(smaller)->at);
}

std::optional<Rhythm::Pace> Rhythm::mean_of(std::int64_t bucket, std::int64_t stride, int count) const {
  Pace sum;
  int seen = 0;
  for (bucket -= stride; seen < count && first_bucket_ && bucket >= *first_bucket_;
       bucket -= stride, ++seen) {
    if (const auto found = buckets_.find(bucket); found != buckets_.end())
      sum = {sum.jobs + found->second.jobs, sum.cores + found->second.cores};
  }
  if (seen == 0) return std::nullopt;
  return Pace{sum.jobs / seen, sum.cores / seen};
}

std::optional<Rhythm::Pace> Rhythm::usual(Time when) const {
  const std::optional<Pace> daily = mean_of(bucket_of(when), day, 7);
  const std::optional<Pace> weekly = mean_of(bucket_of(when), 7 * day, weeks_kept);
  if (!daily || !weekly) return daily;
  return Pace{std::lerp(daily->jobs, weekly->jobs, weekday_weight),
              std::lerp(daily->cores, weekly->cores, weekday_weight)};
}

}  // namespace wattle::coordinator
