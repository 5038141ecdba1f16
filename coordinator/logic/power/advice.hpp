#pragma once

// What wattle would do with a host that it may not switch off. The host's agent is asked as for a real
// shutdown, so that the advice counts logins and the like.

#include "coordinator/logic/power/rails.hpp"

namespace wattle::coordinator {

/// For a host that would go off now. Returns when to look again.
Time rehearse_shutdown(Cluster& cluster, Host& host, const StaysOn& reason, Time now);
/// For any other.
void end_rehearsal(Cluster& cluster, Host& host, const StaysOn& reason, Time now);
void on_rehearsed(Cluster& cluster, Host& host, const ShutdownAnswer& answer, Time now);

}  // namespace wattle::coordinator
