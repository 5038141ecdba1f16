#include "coordinator/logic/planner/placement.hpp"

#include <algorithm>

#include "coordinator/logic/planner/gaps.hpp"
#include "coordinator/logic/planner/search.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

// So many units that find no room are passed over in one round.
constexpr int most_passed_over = 32;
// A probe may be slower than the line waits for it, since a smaller unit may come meanwhile.
constexpr Duration longest_probe = 10min;
constexpr Duration slowest_probe = 30min;
// The line wakes a host if it fills this share of it, and keeps that one and the open ones busy for this
// long.
constexpr double worthwhile_fill = 0.75;
constexpr Duration backlog_to_wake = 10min;
constexpr double crowded_share = 0.8;
// After its booked time, a unit waits no longer than this for room.
constexpr Duration grace_after_booking = 15min;
// For a job that asked to be rejected, but was kept for later and so accepted.
constexpr Duration retry_period = 1h;
// On a full cluster the earliest deadline goes first, but passes no job that is older by more than this.
constexpr Duration longest_overtaking = 1h;
// Gaps that are kept for a blocked unit are idle cores, so they are kept only this close to its deadline.
constexpr Duration longest_yield = 1h;

constexpr std::string_view fills_best = "it costs the least energy there";
constexpr std::string_view fills_a_gap = "it fills a host that stays on anyway";

const JobRecord& job_of(const Cluster& cluster, TaskId first) { return cluster.find_job(first.job)->record; }

std::pair<const Tariff*, std::string_view> tariff_to_follow(const Cluster& cluster) {
  const std::string& wish = cluster.settings.follows;
  if (cluster.tariffs.price && (wish == "price" || wish == "auto"))
    return {cluster.tariffs.price.get(), "power is cheaper"};
  if (cluster.tariffs.carbon && (wish == "carbon" || wish == "auto"))
    return {cluster.tariffs.carbon.get(), "power is cleaner"};
  return {};
}

Proposal go_to(const Cluster& cluster, std::vector<HostId> hosts, std::string_view merit) {
  const bool wakes = std::ranges::any_of(
      hosts, [&](HostId id) { return cluster.host(id).availability() == Availability::asleep; });
  if (wakes && merit == fills_a_gap) merit = "enough work waits to fill another host";
  const Kind kind = wakes && merit == fills_best ? Kind::needs_another_host : Kind::best_score;
  return {.hosts = std::move(hosts), .reason = {.kind = kind, .merit = merit}};
}

// Without a deadline, the boot is no part of the wait that `placement.max_wait` limits.
Time time_to_wake(const Ticket& ticket, Duration boot) {
  return ticket.unit->deadline ? ticket.latest - boot : ticket.latest;
}

}  // namespace

Proposal PlannerPlacement::place(const PlacementView& view, const Unit& unit) {
  const Cluster& cluster = *view.cluster;
  const JobRecord& job = job_of(cluster, view.first);
  line_.remove(view.first);
  // Back in the line, it would leave the room that has come free to a less urgent unit.
  const bool was_blocked = unit.deadline && blocked_.erase({*unit.deadline, view.first}) > 0;
  const Fleet fleet = job.spec->on_full == OnFull::reject ? Survey::fleet_of(cluster)
                                                          : survey_.recent_fleet(cluster, view.now);
  Ticket ticket = ticket_for(cluster, job, unit, fleet.widest);

  // Work that was kept for these hours may be what fills the cluster, which is no cause to reject a job.
  const bool may_wait =
      tariff_to_follow(cluster).first != nullptr && view.now < time_to_wake(ticket, fleet.boot);
  const bool is_full = !may_wait && !unit.total.fits_in(fleet.room);
  if (is_full && job.spec->on_full == OnFull::reject && view.now <= view.first_offered + view.settings.slot)
    return start_now(view, ticket);
  if (auto wait = wait_for_better_hours(view, ticket, fleet)) return *wait;
  if (was_blocked || view.now >= time_to_wake(ticket, fleet.boot)) return start_now(view, ticket);
  if (!unit.deadline) {
    if (auto hosts = hosts_at_once(view, ticket, false); !hosts.empty()) {
      calendar_.close(view.first);
      return go_to(cluster, std::move(hosts), fills_best);
    }
    // Waiting pays only if room is about to come free.
    const auto frees_room = [&](const Berth* berth) {
      return std::ranges::any_of(berth->host->tasks, [&](TaskId id) {
        const Task& task = cluster.task(id);
        return expected_work_left(cluster, task, view.now) <=
               task.expected.width * (ticket.latest - view.now);
      });
    };
    // And it would get that room only after all who wait ahead of it, whoever's turn it is.
    if (view.contested || std::ranges::none_of(survey_.sample(), frees_room)) return start_now(view, ticket);
  }
  return join_line(cluster, view.first, std::move(ticket), fleet, view.now);
}

std::optional<Proposal> PlannerPlacement::wait_for_better_hours(const PlacementView& view, Ticket& ticket,
                                                                const Fleet& fleet) {
  const auto [tariff, merit] = tariff_to_follow(*view.cluster);
  if (tariff == nullptr) {
    calendar_.cancel(view.first);
    return std::nullopt;
  }
  std::optional<Time> start = calendar_.start_of(view.first);
  if (!start || view.now < *start)
    start =
        calendar_.book(view.first, ticket, *tariff, fleet.cores, view.now, time_to_wake(ticket, fleet.boot));
  if (view.now < *start) {
    return Proposal{.reason = {.kind = Kind::better_hours, .merit = merit, .until = *start},
                    .offer_again = *start,
                    .room_matters = false};
  }
  ticket.latest = std::min(ticket.latest, *start + fleet.boot + grace_after_booking);
  return std::nullopt;
}

Cores PlannerPlacement::outlook(const Cluster& cluster, Time now) const {
  const Duration ahead = 30min;
  const double coming = cluster.settings.learns ? cluster.rhythm.recent(now).cores * to_seconds(ahead) : 0;
  return line_.width() + to_cores(coming);
}

std::vector<HostId> PlannerPlacement::hosts_at_once(const PlacementView& view, const Ticket& ticket,
                                                    bool may_wake) {
  const Cluster& cluster = *view.cluster;
  const Berthing berthing{cluster,  ticket, view.pull,
                          view.now, false,  ticket.width + outlook(cluster, view.now)};
  return search_hosts(survey_, berthing, line_.width() + ticket.width, may_wake);
}

Proposal PlannerPlacement::start_now(const PlacementView& view, const Ticket& ticket) {
  if (auto hosts = hosts_at_once(view, ticket, true); !hosts.empty()) {
    calendar_.close(view.first);
    Proposal proposal = go_to(*view.cluster, std::move(hosts), fills_best);
    proposal.hurries = !ticket.wide;
    return proposal;
  }
  if (const JobRecord& job = job_of(*view.cluster, view.first); job.spec->on_full != OnFull::reject) {
    if (ticket.unit->deadline && !ticket.unit->constrained)
      blocked_.emplace(*ticket.unit->deadline, view.first);
    return {.reason = {.kind = Kind::no_room},
            .rank = std::min(job.deadline.value_or(never), job.submitted + longest_overtaking)};
  }
  const Time verdict = view.first_offered + view.settings.slot;
  if (view.now < verdict) return {.reason = {.kind = Kind::waits_a_slot}, .offer_again = verdict};
  if (view.now >= verdict + view.settings.slot)
    return {.reason = {.kind = Kind::no_room}, .offer_again = view.now + retry_period};
  calendar_.cancel(view.first);
  return {.reason = {.kind = Kind::no_room}};
}

Proposal PlannerPlacement::join_line(const Cluster& cluster, TaskId first, Ticket ticket, const Fleet& fleet,
                                     Time now) {
  const Time until = time_to_wake(ticket, fleet.boot);
  const bool probing = cluster.runs.runs() == 0 && probing_until_ && now < *probing_until_;
  const Proposal wait{.reason = {.kind = probing ? Kind::awaits_first_run : Kind::spends_slack,
                                 .merit = ticket.unit->deadline ? "placement.slack" : "placement.max_wait",
                                 .until = until},
                      .offer_again = until,
                      .room_matters = false};
  line_.add(first, std::move(ticket));
  return wait;
}

void PlannerPlacement::on_withdrawn(TaskId first) {
  line_.remove(first);
  calendar_.cancel(first);
  std::erase_if(blocked_, [&](const Line::Place& place) { return place.second == first; });
}

Time PlannerPlacement::yields_until(Time now) const {
  const auto next = blocked_.lower_bound({now + Duration{1}, TaskId{}});
  return next == blocked_.end() || next->first > now + longest_yield ? never : next->first;
}

PlacementPolicy::Round PlannerPlacement::call_up(const Cluster& cluster, Time now, const Revise& revise) {
  if (line_.empty()) return {};
  const Turn turn{cluster, now, revise};
  rate_line_anew(turn);
  const bool looks_afresh = survey_.refresh(cluster, line_.width(), now);
  if (probe(turn)) return {.again = *probing_until_, .held_back = line_.width()};
  fill_open_hosts(turn);
  while (Berth* berth = host_worth_waking(turn)) {
    survey_.open(*berth);
    fill_open_hosts(turn);
  }
  return {.again = looks_afresh ? yields_until(now) : now + Survey::oldest_when_full,
          .held_back = line_.width()};
}

// Often while little is known, and then seldom enough that a long line costs no more than a short one.
void PlannerPlacement::rate_line_anew(const Turn& turn) {
  const std::uint64_t runs = turn.cluster.runs.runs();
  if (runs - rated_after_ <= std::min<std::uint64_t>(rated_after_ / 2, 4 * line_.order().size())) return;
  rated_after_ = runs;
  const Fleet fleet = Survey::fleet_of(turn.cluster);
  for (const auto& [latest, first] : std::vector(line_.order().begin(), line_.order().end())) {
    Ticket ticket =
        ticket_for(turn.cluster, job_of(turn.cluster, first), *line_.ticket(first).unit, fleet.widest);
    if (calendar_.start_of(first)) ticket.latest = std::min(ticket.latest, latest);
    line_.remove(first);
    turn.revise(first, join_line(turn.cluster, first, std::move(ticket), fleet, turn.now));
  }
}

// Tasks that are packed at their requests never show that they could speed up. So if the hosts are off and
// nothing has run yet, the smallest unit gets a host to itself, and the line waits for what that shows.
bool PlannerPlacement::probe(const Turn& turn) {
  const Settings& settings = turn.cluster.settings;
  if (turn.cluster.runs.runs() > 0 || !settings.learns || settings.scaling == "none") return false;
  if (probing_until_ ? turn.now >= *probing_until_
                     : std::ranges::any_of(survey_.on(), [](const Berth* one) { return one->host->empty(); }))
    return false;
  if (survey_.asleep().empty()) return probing_until_.has_value();

  const auto work_of = [&](const Line::Place& place) { return line_.ticket(place.second).work; };
  const TaskId first = std::ranges::min_element(line_.order(), {}, work_of)->second;
  const Ticket& ticket = line_.ticket(first);
  const Pull none;
  const Berthing berthing{turn.cluster, ticket, none, turn.now, false, outlook(turn.cluster, turn.now)};
  std::vector<HostId> hosts = berthing.among(survey_.asleep());
  if (hosts.empty()) return probing_until_.has_value();
  const Host& host = turn.cluster.host(hosts.front());
  const Cores cores = host.capacity().cores;
  const bool can_grow = std::ranges::all_of(ticket.unit->tasks, [&](const UnitTask& task) {
    return task.spec->runtime && task.spec->max_cores.value_or(cores) >= cores;
  });
  const Duration takes =
      host.boot_time().value_or(Duration{}) + from_seconds(ticket.work.value / core_count(cores));
  // Another probe must promise its answer much sooner.
  if (can_grow && ticket.unit->total.cores * 4 <= cores && takes < slowest_probe &&
      turn.now + 2 * takes < probe_ends_) {
    probe_ends_ = turn.now + takes;
    probing_until_ = probing_until_.value_or(turn.now + longest_probe);
    start(turn, first, std::move(hosts), "it runs alone, to show how tasks speed up");
  }
  return probing_until_.has_value();
}

void PlannerPlacement::fill_open_hosts(const Turn& turn) {
  Gaps gaps(survey_);
  Cores kept;  // For the most urgent unit, which would never find room if each gap were filled at once.
  int passed_over = 0;
  const Time yields = yields_until(turn.now);
  for (auto next = line_.order().begin(); next != line_.order().end() && next->first <= yields &&
                                          passed_over < most_passed_over && !gaps.empty();) {
    const TaskId first = (next++)->second;
    const Ticket& ticket = line_.ticket(first);
    const Cores request = ticket.unit->total.cores;
    std::vector<HostId> hosts;
    if (kept == Cores{} || request + kept <= gaps.room())
      hosts = gaps.hosts_for(turn.cluster, first, ticket, turn.now);
    if (!hosts.empty()) {
      start(turn, first, std::move(hosts), fills_a_gap);
      gaps.note_filled(request);
    } else if (++passed_over == 1 && !ticket.unit->constrained && request * 2 <= gaps.capacity()) {
      kept = request;
    }
  }
}

Berth* PlannerPlacement::host_worth_waking(const Turn& turn) {
  if (line_.empty() || survey_.asleep().empty()) return nullptr;
  const Cores expected = outlook(turn.cluster, turn.now);
  const Resources& wanted = line_.ticket(line_.order().begin()->second).unit->total;
  Berth* best = *std::ranges::min_element(survey_.asleep(), {}, [&](const Berth* berth) {
    return std::tuple(wastes_gpus(*berth->host, wanted), price_if_woken(*berth, expected), berth->end);
  });
  // Only a unit whose time is up is worth GPUs that idle.
  if (wastes_gpus(*best->host, wanted) && !survey_.on().empty()) return nullptr;
  if (survey_.on().empty()) return best;

  Cores open;
  Cores as_cheap;
  Cores requested = line_.request();
  Cores fleet;
  double least_price = best->price;
  bool replaces_another = false;
  for (const Berth* berth : survey_.asleep()) fleet += berth->cores;
  for (const Berth* berth : survey_.on()) {
    fleet += berth->cores;
    requested += berth->host->load().cores;
    if (!is_cheaper(best->price, berth->price)) as_cheap += berth->cores;
    if (!berth->open) continue;
    open += berth->cores;
    least_price = std::min(least_price, berth->price);
    replaces_another |= is_cheaper(best->price, berth->price);
  }
  if (replaces_another && survey_.demand() - as_cheap >= best->cores * worthwhile_fill) return best;
  if (line_.width() < best->cores * worthwhile_fill) return nullptr;
  // Time that a nearly full cluster lets pass cannot be made up for.
  const bool is_dearer = is_cheaper(least_price, best->price);
  if (!is_dearer && requested >= fleet * crowded_share) return best;
  const Duration backlog = is_dearer ? 2 * backlog_to_wake : backlog_to_wake;
  return line_.work() >= (open + best->cores) * backlog ? best : nullptr;
}

void PlannerPlacement::start(const Turn& turn, TaskId first, std::vector<HostId> hosts,
                             std::string_view merit) {
  const Proposal proposal = go_to(turn.cluster, std::move(hosts), merit);
  line_.remove(first);
  calendar_.close(first);
  turn.revise(first, proposal);
  survey_.update(turn.cluster, proposal.hosts, turn.now);
}

}  // namespace wattle::coordinator
