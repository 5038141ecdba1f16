#pragma once

#include <deque>
#include <map>
#include <optional>

#include "core/units.hpp"

namespace wattle::coordinator {

/// When work comes: the pace of the last minutes, and that of the same time on earlier days and weeks.
class Rhythm {
 public:
  /// In a second.
  struct Pace {
    double jobs = 0;
    double cores = 0;
  };

  /// Work that came within minutes, and was due so soon that it could wait for one boot at most.
  struct Burst {
    Time at;
    Cores cores;
  };

  /// In the order of time.
  void note_job(Cores request, Time submitted, std::optional<Time> deadline);

  [[nodiscard]] Pace recent(Time now) const;
  /// Nothing until a whole day has been seen.
  [[nodiscard]] std::optional<Pace> usual(Time when) const;
  /// When the last burst of more than these cores came, if within a day.
  [[nodiscard]] std::optional<Time> last_burst_above(Cores cores) const;

 private:
  [[nodiscard]] std::optional<Pace> mean_of(std::int64_t bucket, std::int64_t stride, int count) const;

  std::map<std::int64_t, Pace> buckets_;  ///< By half hour. A quiet one has no entry.
  std::optional<std::int64_t> first_bucket_;
  Pace recent_;
  Time recent_at_;
  std::deque<Burst> bursts_;  ///< Each is later and smaller than the one before.
};

}  // namespace wattle::coordinator
