#pragma once

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// All that should be so on the host now.
HostOrders orders_for(const Cluster& cluster, const Host& host, std::uint64_t generation, Time now);
/// The part of them that starts, stops and forgets nothing. In a panic it is safe to send with the store
/// behind.
HostOrders orders_before_storing(const Cluster& cluster, const Host& host, std::uint64_t generation);

}  // namespace wattle::coordinator
