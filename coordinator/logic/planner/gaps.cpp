#include "coordinator/logic/planner/gaps.hpp"

#include <algorithm>

#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/planner/berthing.hpp"

namespace wattle::coordinator {
namespace {

// Wide tasks pile up once they could use this many times the room that there is.
constexpr double most_piled_up = 2;

}  // namespace

Gaps::Gaps(Survey& survey) : survey_(&survey) {
  for (Berth* berth : survey.on()) {
    if (berth->free() > Cores{}) roomy_.push_back(berth);
    if (!berth->open) continue;
    open_.push_back(berth);
    room_ += berth->free();
    capacity_ += berth->cores;
    price_ = std::max(price_, berth->price);
  }
}

// Linked tasks start together. Wide ones that pile up on the few hosts that are on would hold their memory
// for long, so they may wake others that are no dearer.
std::vector<Berth*> Gaps::berths_for(const Ticket& ticket, Cores widest) const {
  if (!ticket.wide || ticket.members.size() == 1) return roomy_;
  std::vector<Berth*> berths = open_;
  if (widest * static_cast<double>(ticket.members.size()) > room_ * most_piled_up)
    std::ranges::copy_if(survey_->asleep(), std::back_inserter(berths), [&](const Berth* berth) {
      return !is_cheaper(price_, berth->price) && !wastes_gpus(*berth->host, ticket.unit->total);
    });
  return berths;
}

std::vector<HostId> Gaps::hosts_for(const Cluster& cluster, TaskId first, const Ticket& ticket,
                                    Time now) const {
  const Cores widest = std::ranges::max(ticket.members, {}, &Ticket::Member::width).width;
  const auto takes_one = [&](const Berth* berth) {
    return berth->open && berth->free() * 2 >= std::min(widest, berth->cores);
  };
  const bool shortlists = Survey::shortlists(cluster, ticket);
  if (ticket.wide && !shortlists && std::ranges::none_of(roomy_, takes_one)) return {};
  const Pull pull =
      cluster.traffic.empty() ? Pull() : Pull(cluster, *cluster.find_job(first.job), *ticket.unit, now);
  std::vector<HostId> hosts = Berthing{cluster, ticket, pull, now, true}.among(
      shortlists ? survey_->shortlist(cluster, Survey::Among::on, ticket, now) : berths_for(ticket, widest));
  const auto is_late = [&](HostId id) {
    return ready_at(cluster.host(id), cluster.settings, now) > ticket.latest;
  };
  if (ticket.unit->deadline && std::ranges::any_of(hosts, is_late)) return {};
  return hosts;
}

void Gaps::note_filled(Cores request) {
  if (survey_->is_brief()) {
    *this = Gaps(*survey_);
  } else {
    room_ -= request;
  }
}

}  // namespace wattle::coordinator
