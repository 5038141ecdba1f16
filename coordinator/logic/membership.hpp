#pragma once

// What an operator does to hosts, and how a host joins.

#include <optional>
#include <string>
#include <string_view>

#include "coordinator/logic/cluster.hpp"
#include "core/error.hpp"

namespace wattle::coordinator {

inline constexpr Duration token_life = 24h;

/// Fields left out stay as they are.
struct PowerChange {
  std::optional<PowerSwitch> power_switch;
  std::optional<bool> consent;
};

/// A switch copied from another host would pass for this one's until its test had left this one off.
Result<> check_switch_is_free(const Cluster& cluster, std::string_view name, const PowerChange& change);

/// An event's text, with the reason that its operator gave, if any.
std::string with_reason(std::string text, std::string_view reason);

/// One operator's commands at one instant.
class HostCommands {
 public:
  HostCommands(Cluster& cluster, std::string actor, std::string_view reason, Time now)
      : cluster_(cluster), actor_(std::move(actor)), reason_(reason), now_(now) {}

  /// Lets the holder of `join_key` enrol as this host. One that has joined is invited again only with
  /// `rejoin`.
  Result<HostId> invite(std::string_view name, std::string join_key, bool rejoin);
  /// With `force`, its tasks end as unknown. Nothing on the host itself is stopped.
  Result<> remove(HostId id, bool force);
  Result<> change_power(HostId id, const PowerChange& change);
  Result<> drain(HostId id);
  /// Ends a drain, a hold, a closure for failing tasks and a failed shutdown.
  Result<> resume(HostId id);
  Result<> hold_on(HostId id);
  Result<> hold_off(HostId id);
  Result<> test_power(HostId id, bool to_sleep = false);

 private:
  void note(const Host& host, std::string kind, std::string text);

  Cluster& cluster_;
  std::string actor_;
  std::string reason_;
  Time now_;
};

/// Ties the host to its agent's own key and its hardware. The same request may come again, as after a
/// lost answer; any other is refused.
Result<> enrol(Cluster& cluster, Host& host, const std::string& key, const std::string& hardware_id,
               Time now);

}  // namespace wattle::coordinator
