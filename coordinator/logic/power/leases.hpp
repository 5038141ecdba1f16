#pragma once

// `wattle reserve`: a host is woken, and stays on, for as long as a user's lease on it lasts. Jobs still run
// there.

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

struct LeaseWish {
  std::string target;  ///< A host's name, or a label: "NAME=VALUE".
  Duration span{};
  std::uint32_t hosts = 1;
  std::uint32_t least_hosts = 1;  ///< With fewer to be had, none is taken.
  bool by_operator = false;
  std::string reason;
};

/// The hosts that the user then holds for it. Those held already come first, so asking again renews them; a
/// lease is never shortened.
Result<std::vector<HostId>> take_leases(Cluster& cluster, const Owner& user, const LeaseWish& wish, Time now);
/// Ends the user's leases on the target, or everyone's. Returns the hosts that had any.
Result<std::vector<HostId>> end_leases(Cluster& cluster, const Owner& user, std::string_view target,
                                       bool everyones, Time now);

/// Drops the leases whose time is up. Returns when the next one's is.
Time review_leases(Cluster& cluster, Host& host, Time now);
/// Null if there is none.
const Lease* longest_lease(const Host& host);

}  // namespace wattle::coordinator
