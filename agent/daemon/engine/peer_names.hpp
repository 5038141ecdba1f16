#pragma once

#include <string>
#include <vector>

#include "core/job.hpp"

namespace wattle::agent {

/// "NAME:IP" for each linked task, from its host's address. An address that is a name is looked up here,
/// which blocks; one that is not found is left out, with a warning.
std::vector<std::string> hosts_entries(const Labels& addresses, bool shares_hosts_network);

}  // namespace wattle::agent
