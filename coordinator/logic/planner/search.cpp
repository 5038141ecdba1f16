#include "coordinator/logic/planner/search.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

// Nothing if a look at all hosts might find one.
std::vector<HostId> from_shortlist(Survey& survey, const Berthing& berthing, Cores held_back, bool may_wake) {
  const Cluster& cluster = berthing.cluster;
  const Time now = berthing.now;
  const auto shortlist = [&](Survey::Among list) {
    return survey.shortlist(cluster, list, berthing.ticket, now);
  };
  std::vector<HostId> hosts;
  if (survey.is_recent(cluster, now)) hosts = berthing.among(shortlist(Survey::Among::on));
  if (hosts.empty() && survey.refresh(cluster, held_back, now))
    hosts = berthing.among(shortlist(Survey::Among::on));
  if (!hosts.empty()) return hosts;
  std::vector<Berth*> berths = shortlist(Survey::Among::asleep);
  if (!may_wake)
    std::erase_if(berths, [](const Berth* one) { return one->availability == Availability::asleep; });
  return berthing.among(berths);
}

std::vector<HostId> from_all(const Survey& survey, const Berthing& berthing, bool may_wake) {
  const Ticket& ticket = berthing.ticket;
  std::vector<Berth*> berths;
  std::vector<HostId> hosts;
  // A wide unit fits many a host that it would only slow down.
  if (!ticket.wide || !may_wake) {
    std::ranges::copy_if(survey.on(), std::back_inserter(berths),
                         [](const Berth* one) { return one->availability == Availability::awake; });
    hosts = berthing.among(berths);
    if (hosts.empty()) hosts = berthing.among(survey.on());
    if (!hosts.empty() || !may_wake) return hosts;
  }
  berths = survey.on();
  berths.insert(berths.end(), survey.asleep().begin(), survey.asleep().end());
  hosts = berthing.among(berths);
  if (!hosts.empty() || ticket.members.size() == 1) return hosts;
  return pack_as_accepted(berthing.cluster.hosts, *ticket.unit);
}

}  // namespace

std::vector<HostId> search_hosts(Survey& survey, const Berthing& berthing, Cores held_back, bool may_wake) {
  if (Survey::shortlists(berthing.cluster, berthing.ticket)) {
    if (auto hosts = from_shortlist(survey, berthing, held_back, may_wake); !hosts.empty() || !may_wake)
      return hosts;
  }
  survey.take(berthing.cluster, held_back, berthing.now);
  return from_all(survey, berthing, may_wake);
}

}  // namespace wattle::coordinator
