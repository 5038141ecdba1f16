#include "coordinator/logic/planner/ticket.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

constexpr Duration assumed_runtime = 10min;
constexpr Duration service_runtime = 7 * 24h;
// However generous deadlines and estimates have been, that alone frees only a quarter of the next window.
constexpr double least_share_of_window = 0.75;
// A wide task may have to share its host.
constexpr double crowding = 3;

Duration times(Duration span, double factor) { return from_seconds(to_seconds(span) * factor); }

// A thousand runs that fell short of their estimates can be followed by one that does not.
std::optional<Duration> learned_longest(const JobRecord& job, const TaskSpec& spec,
                                        const Expectation& expected) {
  if (!expected.longest || !spec.runtime || !job.deadline) return expected.longest;
  return std::max(*expected.longest,
                  std::min(*spec.runtime, times(*job.deadline - job.submitted, least_share_of_window)));
}

Duration slack_of(const Cluster& cluster, const JobRecord& job, const TaskSpec& spec,
                  const Expectation& expected, Cores width) {
  const Duration window = *job.deadline - job.submitted;
  const Duration pull = cluster.images.pull_time(spec);
  if (std::optional<Duration> longest = longest_run(cluster, job, spec, expected)) {
    if (const auto learned = learned_longest(job, spec, expected))
      longest = std::min(*longest, times(*learned, crowding * (spec.cores / width)));
    return window - *longest - pull;
  }
  // With only an estimate to go by, it waits for a small part of what that leaves.
  return spec.runtime ? std::min(window / 10, (window - *spec.runtime) / 2) - pull : Duration::zero();
}

}  // namespace

std::optional<Duration> longest_run(const Cluster& cluster, const JobRecord& job, const TaskSpec& spec,
                                    const Expectation& expected) {
  std::optional<Duration> longest = learned_longest(job, spec, expected);
  const std::optional<double> share = cluster.settings.learns ? cluster.runs.share_of_window() : std::nullopt;
  if (share && job.deadline && spec.runtime) {
    // That overrules an estimate only as far as estimates have been seen to be too high.
    const Duration by_habit =
        std::max(times(*job.deadline - job.submitted, std::max(*share, least_share_of_window)),
                 expected.shortest.value_or(*spec.runtime));
    longest = std::min(longest.value_or(by_habit), by_habit);
  }
  if (spec.time_limit) longest = std::min(longest.value_or(*spec.time_limit), *spec.time_limit);
  return longest;
}

Ticket ticket_for(const Cluster& cluster, const JobRecord& job, const Unit& unit, Cores widest) {
  const Settings& settings = cluster.settings;
  const bool is_service = job.spec->kind == JobKind::service;
  Ticket ticket{.unit = &unit};
  ticket.members.reserve(unit.tasks.size());
  Duration slack = job.deadline ? Duration::max() : settings.max_wait;
  for (const UnitTask& task : unit.tasks) {
    const TaskSpec& spec = *task.spec;
    const Expectation expected = cluster.expect(spec);
    const Cores width = std::max(std::min(expected.width, widest), spec.cores);
    const Duration runtime = is_service ? service_runtime : expected.runtime.value_or(assumed_runtime);
    const Ticket::Member& member = ticket.members.emplace_back(width, times(runtime, spec.cores / width));
    ticket.width += width;
    ticket.work += spec.cores * runtime;
    ticket.lasts = std::max(ticket.lasts, member.lasts);
    if (job.deadline) slack = std::min(slack, slack_of(cluster, job, spec, expected, width));
  }
  ticket.wide = ticket.width > unit.total.cores;
  if (is_service || settings.advises || settings.panic) slack = {};
  ticket.latest = job.submitted + times(std::max(slack, Duration::zero()), settings.slack_percent / 100.0);
  return ticket;
}

}  // namespace wattle::coordinator
