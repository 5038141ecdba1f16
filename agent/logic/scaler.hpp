#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "agent/logic/scaling/policy.hpp"
#include "agent/logic/scaling/tracked_container.hpp"
#include "core/energy.hpp"
#include "core/error.hpp"
#include "core/ids.hpp"
#include "core/resources.hpp"

namespace wattle::agent {

/// Makes a fresh policy by name. The daemon's knows the weights; the trainer's returns an explorer.
using ScalingFactory = std::function<Result<std::unique_ptr<ScalingPolicy>>(std::string_view name)>;

struct Resize {
  AttemptId attempt{};
  Cores limit;
  std::string_view reason;  ///< Static text: the policy's name, or the guard's rule that overrode it.
};

/// What wattle adds to the published method. Only a reproduction of that turns them off.
struct ScalerRules {
  bool rescue_deadlines = true;      ///< A deadline at risk gets cores before any policy is heard.
  bool decide_between_slots = true;  ///< When a container comes or goes.
};

/// Keeps what is known of a host's running containers, asks a policy for their limits, and passes the
/// answer through the guard.
class Scaler {
 public:
  Scaler(Resources capacity, PowerCurve curve, Duration slot, std::unique_ptr<ScalingPolicy> policy,
         ScalerRules rules = {});

  void set_policy(std::unique_ptr<ScalingPolicy> policy);
  void set_slot(Duration slot);

  /// A container begins at its request. Adding or removing one makes a decision due at once.
  void add(AttemptId attempt, const ContainerTerms& terms, Time now);
  void remove(AttemptId attempt, Time now);
  void observe(AttemptId attempt, const Usage& usage, Time now);
  /// Its owner set this limit by hand. It is the ceiling from now on, even if below the request.
  void owner_set_limit(AttemptId attempt, Cores limit, Time now);

  /// `never` while there is nothing to decide. Observing a throttled service brings it forward.
  [[nodiscard]] Time next_decision() const;
  /// The limits that change, cuts before raises.
  std::vector<Resize> decide(Time now);

 private:
  [[nodiscard]] HostView view(Time now) const;
  [[nodiscard]] bool has_room_to_raise(AttemptId attempt, Time now) const;

  Resources capacity_;
  PowerCurve curve_;
  Duration slot_;
  std::unique_ptr<ScalingPolicy> policy_;
  ScalerRules rules_;
  std::map<AttemptId, TrackedContainer> containers_;
  Time decided_;
  Time due_ = never;  ///< Of a decision that does not wait for the slot.
};

}  // namespace wattle::agent
