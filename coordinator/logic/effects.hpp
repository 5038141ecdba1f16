#pragma once

// What the coordinator's state machine asks of its world. None of these can switch a host off: only a
// host's own agent does that.

#include <variant>

#include "coordinator/logic/records.hpp"

namespace wattle::coordinator {

/// Commit in one transaction, in order: `on_stored`.
struct Store {
  WriteId id{};
  Records changes;
};
struct SendOrders {
  HostId host{};
  HostOrders orders;
};
/// `on_switched_on`
struct SwitchOn {
  HostId host{};
  PowerSwitch power_switch;
};
/// Ask a BMC whether its host is on: `on_switch_read`.
struct ReadSwitch {
  HostId host{};
  PowerSwitch power_switch;
};

using Effect = std::variant<Store, SendOrders, SwitchOn, ReadSwitch>;

}  // namespace wattle::coordinator
