#pragma once

#include <span>

#include "coordinator/logic/host.hpp"
#include "coordinator/logic/job.hpp"
#include "core/error.hpp"

namespace wattle::coordinator {

/// Refuses a job that would not fit even if every host were on and empty. Before any host has joined
/// there is nothing to judge by, and every job may wait.
Result<> check_could_ever_fit(std::span<const Host> hosts, const Job& job);

}  // namespace wattle::coordinator
