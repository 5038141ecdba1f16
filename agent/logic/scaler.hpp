#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/energy.hpp"
#include "core/error.hpp"
#include "core/ids.hpp"
#include "core/resources.hpp"

namespace wattle::agent {

class ScalingPolicy;

/// Makes a fresh policy by name. The daemon's knows the weights; the trainer's returns an explorer.
using ScalingFactory = std::function<Result<std::unique_ptr<ScalingPolicy>>(std::string_view name)>;

/// What its owner said about a container.
struct ContainerTerms {
  Cores request;
  Cores ceiling;
  Bytes memory;
  std::optional<CoreSeconds> work;  ///< An estimate, at the request.
  std::optional<Time> deadline;
  bool service = false;
  Time started;
};

/// A container's counters since it started, as its cgroup shows them.
struct Usage {
  CoreSeconds cpu;
  std::uint64_t periods = 0;
  std::uint64_t throttled_periods = 0;
};

struct Resize {
  AttemptId attempt{};
  Cores limit;
  std::string_view reason;  ///< Static text: the policy's name, or the guard's rule that overrode it.
};

/// Keeps what is known of a host's running containers, asks a policy for their limits, and passes the
/// answer through the guard.
class Scaler {
 public:
  Scaler(Resources capacity, PowerCurve curve, Duration slot, std::unique_ptr<ScalingPolicy> policy);
  Scaler(Scaler&&) noexcept;
  Scaler& operator=(Scaler&&) noexcept;
  ~Scaler();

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
};

}  // namespace wattle::agent
