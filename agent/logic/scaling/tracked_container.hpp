#pragma once

#include <algorithm>
#include <optional>

#include "agent/logic/scaling/policy.hpp"

namespace wattle::agent {

/// What its owner said about a container.
struct ContainerTerms {
  Cores request;
  Cores ceiling;
  Bytes memory;
  std::optional<CoreSeconds> work;  ///< An estimate, at the request.
  std::optional<Time> deadline;
  bool service = false;
  Time started;
  /// Only if wattle did not start it: the limit that its owner gave it, which is a second ceiling.
  std::optional<Cores> found_at;
  std::optional<double> serial_share;  ///< As in `Precedent`.
};

/// A container's counters since it started, as its cgroup shows them.
struct Usage {
  CoreSeconds cpu;
  std::uint64_t periods = 0;
  std::uint64_t throttled_periods = 0;
  /// The time that its threads were ready and did not run. It stays 0 where the kernel does not tell.
  Duration waited{};
};

[[nodiscard]] bool is_sane(CoreSeconds amount);
/// How many cores would have served the threads that waited in this window.
[[nodiscard]] Cores waiting_between(const Usage& from, const Usage& to, Duration window);

/// Turns one container's counters into what policies want to know: its progress, and how many cores it can
/// use.
class TrackedContainer {
 public:
  TrackedContainer(const ContainerTerms& terms, Time now);

  void observe(const Usage& usage, Time now);
  /// Judges its appetite from the samples since the last call, if they cover enough time.
  void measure();
  void set_limit(Cores limit);
  void owner_set_limit(Cores limit);

  [[nodiscard]] Cores limit() const { return limit_; }
  [[nodiscard]] bool is_throttled_service() const { return terms_.service && throttled_; }
  [[nodiscard]] bool is_resizable(Cores host_cores) const {
    return std::min(terms_.ceiling, host_cores) > terms_.request;
  }
  [[nodiscard]] Cores ceiling(Cores host_cores) const {
    return std::max(std::min(terms_.ceiling, host_cores), Cores{1});
  }
  [[nodiscard]] Cores request(Cores host_cores) const {
    return std::clamp(terms_.request, Cores{1}, ceiling(host_cores));
  }
  /// Fills in a fresh view, but for its id. Work with an unknown basis is left at the CPU time so far.
  void describe(ContainerView& view, Cores host_cores, Duration slot, Time now) const;

 private:
  struct Sample {
    Usage usage;
    Time at;
  };

  void describe_work(ContainerView& view) const;

  ContainerTerms terms_;
  Cores labelled_most_;
  Cores configured_;
  Cores limit_;
  Cores used_;
  std::optional<Cores> usable_;
  CoreSeconds cautious_progress_;
  Sample newest_;
  Sample window_start_;
  Time heard_;    ///< When it was added, or last gave counters that made sense.
  bool adopted_;  ///< Its first counters will cover a time under limits that we do not know.
  bool throttled_ = false;
  bool garbled_ = false;
};

}  // namespace wattle::agent
