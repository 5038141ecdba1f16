#include "cli/ci/poller.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

void note_trouble(Poller::Round& round, const Error& error) {
  if (std::string line = describe(error); !is_among(line, round.troubles))
    round.troubles.push_back(std::move(line));
}

std::string describe_unmatched(const std::string& queue, const CiJob& job) {
  return printable(job.tags.empty() ? fmt::format("one in {} has none, which takes untagged = true", queue)
                                    : fmt::format("one in {} has {}", queue, fmt::join(job.tags, ", ")));
}

}  // namespace

bool Poller::count(CiService& service, const std::string& queue, Round& round) {
  const std::string key = service.name() + ' ' + queue;
  const auto jobs = service.jobs(queue);
  if (!jobs) {
    note_trouble(round, jobs.error());
    round.is_whole = false;
    return platform::now() < unseen_since_.try_emplace(key, platform::now()).first->second + config_.hold;
  }
  unseen_since_.erase(key);
  for (const CiJob& job : *jobs) {
    const auto pool =
        std::ranges::find_if(config_.pools, [&](const auto& each) { return service.takes(each, job); });
    if (pool == config_.pools.end()) {
      round.unmatched += job.queued ? 1 : 0;
      if (job.queued) round.one_unmatched = describe_unmatched(queue, job);
      continue;
    }
    PoolState& state = round.pools[pool - config_.pools.begin()];
    ++(job.queued ? state.queued : state.running);
  }
  return true;
}

void Poller::reserve(PoolState& pool, std::uint32_t hosts, const std::string& reason, Round& round) {
  const auto held = client_.call("host.reserve", {{"target", pool.hosts},
                                                  {"for", to_text(config_.hold)},
                                                  {"count", hosts},
                                                  {"least", 1},
                                                  {"reason", reason}});
  if (!held) return note_trouble(round, held.error().error);
  for (const Json& host : *held) pool.reserved.push_back(host.at("name"));
}

Poller::Round Poller::poll() {
  Round round;
  for (const auto& pool : config_.pools) round.pools.push_back({pool.hosts});
  bool is_blind = false;
  for (const auto& service : services_) {
    for (const std::string& queue : service->config().queues) is_blind |= !count(*service, queue, round);
    service->end_round();
  }
  for (std::size_t place = 0; place < round.pools.size(); ++place) {
    PoolState& pool = round.pools[place];
    const std::uint32_t each = config_.pools[place].jobs_per_host;
    if (pool.queued > 0) {
      reserve(pool, (pool.queued + pool.running + each - 1) / each,
              fmt::format("{} CI job(s) wait", pool.queued), round);
    } else if (is_blind) {
      // Its runner may well reach the service, and no work must wait for a token to be mended.
      reserve(pool, 1, "a CI queue cannot be seen", round);
    }
  }
  return round;
}

}  // namespace wattle::cli
