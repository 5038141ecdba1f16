#include "train/unreal/world.hpp"

#include <algorithm>
#include <numeric>

namespace wattle::train {
namespace {

constexpr float largest_host = 100;
constexpr float mean_traffic = 10;
constexpr float mean_delay = 3;
constexpr float mean_processing = 2;
constexpr float bandwidth_price = 0.5F;
/// For each container of a rejected group. Placing one comes to about 25.
constexpr float tolerable_delay = 50;
/// Ends the search for a container that fits, if a log has none.
constexpr std::size_t most_rejections_in_a_row = 1000;

float between(Random& random, double low, double high) {
  return static_cast<float>(random.uniform(low, high));
}

Group published_group(Random& random) {
  constexpr double share_of_pairs_that_talk = 0.4;
  Group group;
  group.needs.resize(1 + random.below(Group::most_containers));
  for (std::size_t one = 0; one < group.needs.size(); ++one) {
    for (float& need : group.needs[one]) need = between(random, 1, 10);
    for (std::size_t other = 0; other < one; ++other)
      if (random.chance(share_of_pairs_that_talk))
        group.traffic[one][other] = group.traffic[other][one] = between(random, 5, 15);
  }
  return group;
}

}  // namespace

Arrivals Arrivals::published() { return {published_group}; }

GroupWorld::GroupWorld(const Arrivals& arrivals, Random random) : arrivals_(arrivals), random_(random) {
  for (std::size_t one = 0; one < hosts; ++one) {
    Amounts capacity;
    for (float& amount : capacity) amount = between(random_, 50, largest_host);
    hosts_[one] = {capacity, capacity, between(random_, 0.5, 1.5), between(random_, 1, 3)};
    for (std::size_t other = one + 1; other < hosts; ++other) {
      const float bandwidth = between(random_, 100, 300);
      links_[one][other] = {bandwidth, bandwidth, between(random_, 1, 5)};
    }
  }
  groups_.push_back({arrivals.draw(random_)});
  go_to_next_choice();
}

const GroupWorld::Link& GroupWorld::link(std::size_t one, std::size_t other) const {
  return links_[std::min(one, other)][std::max(one, other)];
}

void GroupWorld::hold(const Placed& placed, std::size_t container, float sign) {
  const std::size_t host = placed.hosts[container];
  for (std::size_t kind = 0; kind < Amounts().size(); ++kind)
    hosts_[host].free[kind] -= sign * placed.group.needs[container][kind];
  for (std::size_t peer = 0; peer < container; ++peer) {
    const auto [low, high] = std::minmax(host, placed.hosts[peer]);
    if (low != high) links_[low][high].free -= sign * placed.group.traffic[container][peer];
  }
}

void GroupWorld::release(Placed& placed) {
  for (; !placed.hosts.empty(); placed.hosts.pop_back()) hold(placed, placed.hosts.size() - 1, -1);
}

void GroupWorld::settle_and_draw() {
  totals_.objective += groups_.back().objective;
  ++totals_.groups;
  groups_.push_back({arrivals_.draw(random_)});
  if (groups_.size() <= arrivals_.lifetime) return;
  release(groups_.front());
  groups_.pop_front();
}

float GroupWorld::price_of(std::size_t host) const {
  const auto& [group, placed, objective] = groups_.back();
  const Amounts& need = group.needs[placed.size()];
  float price =
      hosts_[host].price * std::accumulate(need.begin(), need.end(), 0.0F) + hosts_[host].processing;
  for (std::size_t peer = 0; peer < placed.size(); ++peer) {
    const float traffic = group.traffic[placed.size()][peer];
    if (traffic > 0 && placed[peer] != host)
      price += bandwidth_price * traffic + link(host, placed[peer]).delay;
  }
  return price;
}

models::Prospect GroupWorld::prospect_of(std::size_t host) const {
  const auto& [group, placed, objective] = groups_.back();
  const std::size_t next = placed.size();
  models::Prospect prospect{.price = hosts_[host].price,
                            .processing = hosts_[host].processing / mean_processing};
  for (std::size_t kind = 0; kind < Amounts().size(); ++kind) {
    prospect.free[kind] = hosts_[host].free[kind] / largest_host;
    prospect.need[kind] = group.needs[next][kind] / largest_host;
    for (const Amounts& later : std::span(group.needs).subspan(next))
      prospect.group_left[kind] = std::min(prospect.group_left[kind] + later[kind] / largest_host, 1.0F);
  }
  std::array<float, hosts> added{};
  for (std::size_t peer = 0; peer < group.needs.size(); ++peer) {
    const float traffic = group.traffic[next][peer];
    const bool is_split = peer < next && placed[peer] != host;
    (peer >= next ? prospect.coming_traffic
     : is_split   ? prospect.split_traffic
                  : prospect.kept_traffic) += traffic / mean_traffic / 10;
    if (!is_split || traffic == 0) continue;
    const Link& used = link(host, placed[peer]);
    prospect.delay += used.delay / mean_delay / 10;
    prospect.link_room =
        std::min(prospect.link_room, (used.free - (added[placed[peer]] += traffic)) / used.capacity);
  }
  return prospect;
}

bool GroupWorld::look() {
  for (std::size_t host = 0; host < hosts; ++host) {
    const models::Prospect& prospect = choices_.prospects[host] = prospect_of(host);
    const bool has_room = std::ranges::equal(prospect.need, prospect.free, std::less_equal{});
    choices_.fits[host] = has_room && prospect.link_room >= 0 ? 1 : 0;
  }
  return std::ranges::max(choices_.fits) > 0;
}

/// Gives what rejections add to the objective on the way.
float GroupWorld::go_to_next_choice() {
  if (groups_.back().hosts.size() == groups_.back().group.needs.size()) settle_and_draw();
  float added = 0;
  for (std::size_t rejections = 0; !look(); ++rejections) {
    Placed& placed = groups_.back();
    release(placed);
    const float penalty = tolerable_delay * static_cast<float>(placed.group.needs.size());
    added += penalty - std::exchange(placed.objective, penalty);
    ++totals_.rejected;
    settle_and_draw();
    if (rejections == most_rejections_in_a_row) groups_.back().group = {{Amounts{}}};
  }
  return added;
}

GroupWorld::Rewards GroupWorld::place(std::size_t host) {
  const float price = price_of(host);
  Rewards rewards{-price, variance(), fragments()};
  Placed& placed = groups_.back();
  placed.objective += price;
  placed.hosts.push_back(host);
  hold(placed, placed.hosts.size() - 1, 1);
  rewards[1] -= variance();
  rewards[2] -= fragments();
  rewards[0] -= go_to_next_choice();
  return rewards;
}

float GroupWorld::variance() const {
  float sum = 0;
  for (std::size_t kind = 0; kind < Amounts().size(); ++kind) {
    float mean = 0;
    for (const Host& host : hosts_) {
      const float used = 1 - host.free[kind] / host.capacity[kind];
      mean += used / hosts;
      sum += used * used / hosts;
    }
    sum -= mean * mean;
  }
  return sum;
}

float GroupWorld::fragments() const {
  const Amounts& usual = arrivals_.usual_need;
  float sum = 0;
  for (const Host& host : hosts_)
    for (std::size_t i = 0; i < usual.size(); ++i)
      for (std::size_t j = 0; j < usual.size(); ++j)
        if (usual[i] > 0 && usual[j] > 0)
          sum += std::max(0.0F, host.free[i] - host.free[j] * usual[i] / usual[j]);
  return sum;
}

}  // namespace wattle::train
