#pragma once

#include "coordinator/logic/planner/berthing.hpp"

namespace wattle::coordinator {

/// Hosts for a unit that is to start now: those that are awake first, then booting, then off. It brings the
/// survey up to date, with `held_back` as in `Survey::take`.
std::vector<HostId> search_hosts(Survey& survey, const Berthing& berthing, Cores held_back, bool may_wake);

}  // namespace wattle::coordinator
