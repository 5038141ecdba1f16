#include "coordinator/logic/planner/survey.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/logic/placement/curves.hpp"
#include "coordinator/logic/placement/fit.hpp"
#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/power/rails.hpp"

namespace wattle::coordinator {
namespace {

// Prices within this factor count as one.
constexpr double price_step = 1.04;
// Hosts are priced as if each core came with this much memory.
constexpr Bytes memory_per_core = 1_GiB;
// A task always has this share of its work so far still ahead, or all of it if nothing is known of it.
constexpr double overrun_share = 0.25;
constexpr Duration least_unknown_rest = 10min;
constexpr Duration service_rest = 7 * 24h;
// Tasks never pack without gaps, and most of the work that waits will take the room of work that ends.
constexpr double usual_fill = 0.93;
constexpr double held_back_share = 0.3;

constexpr std::size_t shortlist_size = 16;
// How many hosts in a row are searched for a shortlist, or for a move's target.
constexpr std::size_t search_width = 4 * shortlist_size;
// What is known of a large cluster as a whole may be this old.
constexpr Duration oldest_survey = 1s;

bool is_large(const Cluster& cluster) { return cluster.hosts.size() > most_hosts_weighed; }

bool cannot_go_off(const Cluster& cluster, const Host& host) {
  const Settings& settings = cluster.settings;
  return settings.idle == "stay-on" || settings.advises || settings.panic ||
         host.record.power.hold == Hold::on || !host.record.leases.empty() ||
         unequipped(cluster, host, settings.idle == "sleep");
}

double price_of(const Berth& berth) {
  const Resources capacity = berth.host->capacity();
  const Bytes memory = std::min(memory_per_core * core_count(capacity.cores), capacity.memory);
  const Watts full = berth.draw({.cores = capacity.cores, .memory = memory});
  return std::max((berth.stays_on ? full - berth.curve->idle : full).value, 1e-3) /
         core_count(capacity.cores);
}

}  // namespace

Watts Berth::draw(const Resources& load) const {
  const Resources& capacity = host->record.facts->capacity;
  const auto share = [](auto part, auto whole) { return whole.value > 0 ? part / whole : 0.0; };
  return curve->at(std::min(share(load.cores, capacity.cores), 1.0), share(load.memory, capacity.memory),
                   share(load.bandwidth, capacity.bandwidth));
}

bool is_cheaper(double price, double other_price) { return price * price_step < other_price; }

CoreSeconds expected_work_left(const Cluster& cluster, const Task& task, Time when) {
  const Cores request = task.spec->cores;
  if (!task.expected.runtime && cluster.find_job(task.record.id.job)->record.spec->kind == JobKind::service)
    return request * service_rest;
  const TaskRecord& record = task.record;
  CoreSeconds done = record.moves.earlier.empty() ? record.consumed.cpu : task.consumed().cpu;
  if (record.started && task.claimed_on) {
    done += std::max(task.limit, request) * (when - cluster.host(*task.claimed_on).heard);
    // One that mostly waits for a disk or a network gets on without CPU time.
    done = std::max(done, request * (when - *record.started + record.moves.ran));
  }
  if (!is_on_host(record.state)) done = {};
  if (!task.expected.runtime) return std::max(done, request * least_unknown_rest);
  return std::max(request * *task.expected.runtime - done, done * overrun_share);
}

Survey::Fleet Survey::fleet_of(const Cluster& cluster) {
  Fleet fleet;
  for (const Host& host : cluster.hosts) {
    if (host.availability() == Availability::closed) continue;
    const Resources capacity = host.capacity();
    fleet.cores += capacity.cores;
    fleet.widest = std::max(fleet.widest, capacity.cores);
    fleet.room += capacity - host.load();
    if (const auto boot = host.boot_time())
      fleet.boot = std::max(fleet.boot, *boot + cluster.settings.min_off);
  }
  return fleet;
}

Survey::Fleet Survey::recent_fleet(const Cluster& cluster, Time now) {
  if (!is_large(cluster) || now - fleet_seen_ > oldest_survey || fleet_.cores == Cores{}) {
    fleet_ = fleet_of(cluster);
    fleet_seen_ = now;
  }
  return fleet_;
}

void Survey::look_at(const Cluster& cluster, Berth& berth, Time now) {
  const Host& host = *berth.host;
  Outlook& outlook = outlooks_[number(host.id())];
  const std::tuple state(host.record.boot, host.generation, host.load().cores, host.tasks.size());
  if (outlook.state != state) {
    outlook = {.state = state, .taken = host.load().cores};
    double seconds = 0;
    for (const TaskId id : host.tasks) {
      const Task& task = cluster.task(id);
      Cores width = std::min(task.expected.width, berth.cores);
      // Once it runs, its agent knows better what it can use.
      if (task.record.state == TaskState::running)
        width = std::clamp(task.limit, task.spec->cores, std::max(width, task.spec->cores));
      const CoreSeconds left = expected_work_left(cluster, task, host.heard);
      outlook.taken += width - task.spec->cores;
      outlook.work += left;
      seconds = std::max(seconds, left.value / core_count(std::max(task.expected.width, task.spec->cores)));
    }
    outlook.lasts = from_seconds(std::max(seconds, outlook.work.value / core_count(berth.cores)));
  }
  berth.taken = std::min(outlook.taken, berth.cores);
  berth.work = outlook.work;
  const Time ready = ready_at(host, cluster.settings, now);
  const Time since = berth.availability == Availability::awake ? host.heard : ready;
  berth.end = host.empty() ? ready : std::max(since + outlook.lasts, now + (now - since) / 4);
}

void Survey::take(const Cluster& cluster, Cores held_back, Time now) {
  berths_.resize(cluster.hosts.size());
  outlooks_.resize(cluster.hosts.size());
  on_.clear();
  asleep_.clear();
  too_full_.clear();
  taken_ = now;
  is_large_ = is_large(cluster);
  demand_ = held_back * held_back_share;
  const EnergyScope scope =
      cluster.has_seen_fits ? comparable_scope(cluster.hosts).value_or(EnergyScope::host) : EnergyScope::host;
  for (const Host& host : cluster.hosts) {
    Berth& berth = berths_[number(host.id())] = {.host = &host, .availability = host.availability()};
    if (berth.availability == Availability::closed || host.capacity().cores <= Cores{}) continue;
    berth.curve = &curve_of(*host.record.facts, scope);
    berth.cores = host.capacity().cores;
    const bool is_asleep = berth.availability == Availability::asleep;
    berth.stays_on = !is_asleep && cannot_go_off(cluster, host);
    berth.price = price_of(berth);
    look_at(cluster, berth, now);
    demand_ += berth.taken;
    (is_asleep ? asleep_ : on_).push_back(&berth);
  }

  if (is_large_)
    std::ranges::sort(asleep_, {}, [](const Berth* berth) {
      return std::tuple(berth->host->capacity().gpus, berth->price, berth->end, berth);
    });
  // Among equals, the one with the least work left is the first to drain.
  std::ranges::sort(on_, {}, [](const Berth* berth) { return std::pair(berth->price, berth); });
  for (auto first = on_.begin(); first != on_.end();) {
    const auto last = std::find_if(
        first, on_.end(), [&](const Berth* berth) { return is_cheaper((*first)->price, berth->price); });
    std::sort(first, last,
              [](const Berth* a, const Berth* b) { return std::pair(b->work, a) < std::pair(a->work, b); });
    first = last;
  }
  Cores covered;
  for (const Berth* berth : on_)
    if (berth->stays_on) covered += berth->cores;
  for (Berth* berth : on_) {
    berth->open = berth->stays_on || covered * usual_fill < demand_;
    if (!berth->stays_on) covered += berth->cores;
  }
}

bool Survey::is_older_than(Duration age, const Cluster& cluster, Time now) const {
  return berths_.size() != cluster.hosts.size() || now - taken_ > age;
}

bool Survey::is_recent(const Cluster& cluster, Time now) const {
  return !is_older_than(oldest_survey, cluster, now);
}

bool Survey::refresh(const Cluster& cluster, Cores held_back, Time now) {
  if (is_large(cluster) && !is_older_than(oldest_when_full, cluster, now)) return false;
  take(cluster, held_back, now);
  return true;
}

void Survey::update(const Cluster& cluster, std::span<const HostId> hosts, Time now) {
  for (const HostId id : hosts) {
    Berth& berth = berths_[number(id)];
    berth.availability = berth.host->availability();
    look_at(cluster, berth, now);
  }
}

void Survey::open(Berth& asleep) {
  asleep.open = true;
  std::erase(asleep_, &asleep);
  if (!is_large_) return on_.push_back(&asleep);
  // Ahead of those that drain, or they would crowd it out of every shortlist.
  const auto place = on_.insert(std::ranges::find(on_, false, &Berth::open), &asleep) - on_.begin();
  for (auto& [size, skipped] : too_full_)
    skipped = get<0>(size) == Among::on ? std::min<std::size_t>(skipped, place) : 0;
}

bool Survey::shortlists(const Cluster& cluster, const Ticket& ticket) {
  return is_large(cluster) && ticket.members.size() == 1;
}

std::vector<Berth*> Survey::shortlist(const Cluster& cluster, Among among, const Ticket& ticket, Time now) {
  const std::vector<Berth*>& berths = among == Among::on ? on_ : asleep_;
  const Resources& need = ticket.unit->total;
  const Cores width = ticket.wide ? ticket.width : Cores{};
  const auto has_room = [&](Berth& berth) {
    if (!(berth.host->load() + need).fits_in(berth.host->capacity())) return false;
    berth.availability = berth.host->availability();
    if (berth.availability == Availability::closed) return false;
    look_at(cluster, berth, now);
    return berth.free() > Cores{} && berth.free() * 2 >= std::min(width, berth.cores);
  };
  std::size_t& skipped = too_full_[{among, need.cores, need.memory, need.gpus, width}];
  while (skipped < berths.size() && !has_room(*berths[skipped])) ++skipped;

  std::vector<Berth*> list;
  for (std::size_t place = skipped, end = berths.size(); place < end && list.size() < shortlist_size;
       ++place) {
    if (!has_room(*berths[place]) || misfit_whole(cluster.hosts, *berths[place]->host, *ticket.unit))
      continue;
    if (list.empty()) end = std::min(end, place + search_width);
    list.push_back(berths[place]);
  }
  return list;
}

std::span<Berth* const> Survey::sample() const {
  return {on_.data(), is_large_ ? std::min(on_.size(), shortlist_size) : on_.size()};
}

Survey::Takers::Takers(const Survey& survey) : is_large_(survey.is_large_) {
  std::ranges::copy_if(survey.on_, std::back_inserter(berths_),
                       [](const Berth* berth) { return berth->open && berth->free() > Cores{}; });
  // A move is weighed against the first few only, so those must be the ones with room.
  if (is_large_) std::ranges::stable_sort(berths_, std::greater{}, &Berth::free);
}

std::span<const Berth* const> Survey::Takers::next(const std::function<bool(const Berth&)>& is_filled) {
  if (!is_large_) return berths_;
  while (filled_ < berths_.size() && is_filled(*berths_[filled_])) ++filled_;
  return {berths_.data() + filled_, std::min(berths_.size() - filled_, search_width)};
}

}  // namespace wattle::coordinator
