#pragma once

// systemd and logind, over D-Bus. Calls block.

#include <string>
#include <vector>

#include "agent/host/cgroups/quota.hpp"
#include "core/error.hpp"

namespace wattle::agent::systemd {

/// Whether it runs this machine.
bool is_running();

/// Does nothing unless the group is a scope of the system's manager, or of this user's.
Result<> set_scope_quota(const std::string& group, const Quota& quota);

/// False only if the machine is known to have none.
bool has_logind();

struct Session {
  std::string user;
  std::string id;
};

/// Of the users who are logged in. A session that only has processes left is not one.
Result<std::vector<Session>> open_sessions();
/// A sentence for each inhibitor lock that blocks a suspend, or else a shutdown.
Result<std::vector<std::string>> blocking_locks(bool sleep);
Result<> can_suspend();

// These return once the action is queued.
Result<> power_off();
Result<> suspend();

}  // namespace wattle::agent::systemd
