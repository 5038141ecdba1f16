#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/energy.hpp"
#include "core/ids.hpp"
#include "core/resources.hpp"

namespace wattle::agent {

/// Where a figure for a container's remaining work comes from.
enum class WorkBasis {
  estimate,
  overrun,  ///< It has used more CPU time than its estimate allowed for.
  unknown,
};

/// All that an agent knows of a container. `request <= usable <= ceiling <= the host` always holds.
struct ContainerView {
  AttemptId attempt{};
  Cores request;
  Cores ceiling;
  Cores configured;  ///< Its limit if wattle did nothing: the request, or what its owner set by hand.
  Cores limit;
  Cores usable;  ///< The ceiling, unless it has been seen to leave cores unused.
  Cores used;    ///< The mean over the last measurement.
  Bytes memory;
  bool service = false;
  bool throttled = false;  ///< At its newest sample.
  bool stale = false;      ///< Its counters are old or make no sense.
  WorkBasis basis = WorkBasis::unknown;
  CoreSeconds work_left;           ///< If all CPU time was progress. A guess, unless from an estimate.
  CoreSeconds cautious_work_left;  ///< If cores above the request did only `extra_core_yield` of that.
  std::optional<Duration> due_in;
  std::optional<double> serial_share;  ///< As in `Precedent`.
  Duration age{};
};

/// CPU time is only an upper bound on progress, so deadlines count a core above the request as this much.
inline constexpr double extra_core_yield = 0.5;

struct HostView {
  Resources capacity;
  PowerCurve curve;
  Duration slot{};
  Time now;
  std::vector<ContainerView> containers;  ///< In the order of their ids. A policy gets one or more.
  Cores held_by_services;                 ///< By those that `capacity` and `containers` leave out.

  /// The cores that no container requested.
  [[nodiscard]] Cores spare() const {
    Cores left = capacity.cores;
    for (const ContainerView& container : containers) left -= container.request;
    return left > Cores{} ? left : Cores{};
  }
};

/// A count of cores for each container of the view. Plain numbers, since nothing is trusted about them.
using Proposal = std::vector<double>;

class ScalingPolicy {
 public:
  virtual ~ScalingPolicy() = default;

  /// Static text.
  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Whether it shares out the host's cores, slot by slot. If not, it sets each limit once, seeing only
  /// the containers that are new to it, and the kernel shares the cores by weight.
  [[nodiscard]] virtual bool shares_cores() const { return true; }
  /// If not, and it does not share cores, a new container needs no decision.
  [[nodiscard]] virtual bool raises_limits() const { return true; }
  [[nodiscard]] virtual Proposal propose(const HostView& host) = 0;
};

}  // namespace wattle::agent
