#pragma once

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {

/// All that should be so on the host now.
HostOrders orders_for(const Cluster& cluster, const Host& host, std::uint64_t generation, Time now);

}  // namespace wattle::coordinator
