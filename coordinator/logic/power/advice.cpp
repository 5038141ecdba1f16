#include "coordinator/logic/power/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/power/cycle.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

void would_wake(Cluster& cluster, Host& host, std::string_view why, Time now) {
  if (const auto since = std::exchange(host.would_be_off_since, std::nullopt))
    cluster.log(host, now, "host.would_wake",
                fmt::format("would have been off for {}, until now: {}", rounded(now - *since), why));
}

}  // namespace

Time rehearse_shutdown(Cluster& cluster, Host& host, const StaysOn& reason, Time now) {
  if (reason.why == StaysOn::Why::runs_coordinator && !cluster.settings.advises) return never;
  if (host.rehearsal) {
    // An agent of an earlier release never answers.
    const Time given_up = host.rehearsal->expires - host.clock_ahead;
    if (now < given_up) return given_up;
    on_rehearsed(cluster, host, {.request = host.rehearsal->id}, now);
  }
  if (now < host.rehearse_again) {
    if (!host.would_be_off_since && reason.why != StaysOn::Why::runs_coordinator) {
      host.would_be_off_since = now;
      cluster.log(host, now, "host.would_go_off",
                  fmt::format("would go off now, but {}", describe(reason, host, now)));
    }
    return host.rehearse_again;
  }
  host.rehearsal = next_request(host, false, now);
  cluster.orders_changed.insert(host.id());
  return host.rehearsal->expires - host.clock_ahead;
}

void end_rehearsal(Cluster& cluster, Host& host, const StaysOn& reason, Time now) {
  host.rehearse_again = {};
  if (std::exchange(host.rehearsal, std::nullopt)) cluster.orders_changed.insert(host.id());
  if (host.would_be_off_since) would_wake(cluster, host, describe(reason, host, now), now);
}

void on_rehearsed(Cluster& cluster, Host& host, const ShutdownAnswer& answer, Time now) {
  if (!host.rehearsal || host.rehearsal->id != answer.request) return;
  host.rehearsal.reset();
  cluster.power_changed.insert(host.id());
  const Time again = now + std::max(cluster.settings.slot, cluster.settings.idle_time);
  (answer.objections.empty() ? host.rehearse_again : host.ask_again) = again;
  host.objections_rehearsed = true;
  if (std::exchange(host.objections, answer.objections) != answer.objections && !answer.objections.empty())
    cluster.log(host, now, "host.would_refuse",
                fmt::format("would refuse to shut down: {}", fmt::join(answer.objections, "; ")));
}

}  // namespace wattle::coordinator
