#pragma once

// Which hosts can talk, by the networks that their `network_label` lists.

#include <span>
#include <string_view>
#include <vector>

#include "coordinator/logic/host.hpp"

namespace wattle::coordinator {

/// They share a network, or either names none.
bool reach_each_other(const Host& a, const Host& b);
/// A host that names none is in all.
bool is_in_network(const Host& host, std::string_view network);
/// Each that any host names, sorted.
std::vector<std::string_view> networks_among(std::span<const Host> hosts);

}  // namespace wattle::coordinator
