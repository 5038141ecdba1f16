#include "sim/exec/scaling.hpp"

#include <fmt/core.h>

namespace wattle::sim::exec {
namespace {

/// Which hard bound the guard will enforce on the answer; empty if it keeps them all. Its other rules, such
/// as the rescue of a deadline, apply to every policy and are no fault of this one.
std::string broken_bound(const agent::Proposal& cores, const agent::HostView& host) {
  const double slack = core_count(core_step);
  double extra = 0;
  for (std::size_t index = 0; index < cores.size(); ++index) {
    const double request = core_count(host.containers[index].request);
    const double ceiling = core_count(host.containers[index].ceiling);
    if (cores[index] < request - slack)
      return fmt::format("{} is below a request of {}", cores[index], request);
    if (cores[index] > ceiling + slack)
      return fmt::format("{} is above a ceiling of {}", cores[index], ceiling);
    extra += cores[index] - request;
  }
  if (extra <= core_count(host.spare()) + slack) return {};
  return fmt::format("that is more than the host's {} cores", core_count(host.capacity.cores));
}

}  // namespace

agent::Proposal OutsideScaling::propose(const agent::HostView& host) {
  auto cores = program_->health() ? program_->ask(scale_request(host_, host), read_cores) : std::nullopt;
  if (!cores) {
    agent::Proposal unchanged;
    for (const agent::ContainerView& container : host.containers)
      unchanged.push_back(core_count(container.limit));
    return unchanged;
  }
  if (cores->size() != host.containers.size()) {
    program_->count_refusal("refused, and water-fill decided in their place",
                            fmt::format("it must give one number for each container, and the host has {}",
                                        host.containers.size()));
  } else if (const std::string why = broken_bound(*cores, host); !why.empty()) {
    program_->count_refusal("brought within bounds by the guard", why);
  }
  return std::move(*cores);
}

}  // namespace wattle::sim::exec
