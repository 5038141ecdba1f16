#pragma once

// The JSON that `wattle --json` prints. Programs read it, so fields are only ever added.

#include <nlohmann/json_fwd.hpp>

#include "coordinator/daemon/access.hpp"
#include "coordinator/logic/coordinator.hpp"
#include "coordinator/store/store.hpp"

namespace wattle::coordinator {

using Json = nlohmann::ordered_json;

// Each is null if there is none.
Json stamp(const std::optional<Time>& time);
Json move_details(const Cluster& cluster, const std::optional<MoveUnderWay>& move);

Json job_summary(const Coordinator& logic, const Job& job, Time now);
/// The summary and each task. Only those who control the job see its images and commands.
Json job_details(const Coordinator& logic, const Job& job, const User& reader, Time now);
/// Only operators see where its switch is.
Json host_details(const Coordinator& logic, const Host& host, const User& reader, Time now);
Json event_details(const StoredEvent& stored);

}  // namespace wattle::coordinator
