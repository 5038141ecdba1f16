#include "coordinator/logic/power/leases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/logic/membership.hpp"
#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/users/caps.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

bool is_held_by(const Host& host, const Owner& user) {
  return std::ranges::count(host.record.leases, user.uid, &Lease::uid) > 0;
}

Result<std::vector<Host*>> hosts_named(Cluster& cluster, std::string_view target) {
  const std::size_t equals = target.find('=');
  std::vector<Host*> hosts;
  for (Host& host : cluster.hosts) {
    if (host.record.removed || !host.record.facts) continue;
    const Labels& labels = host.record.facts->labels;
    const auto label =
        equals == target.npos ? labels.end() : labels.find(std::string(target.substr(0, equals)));
    if (host.name() == target || (label != labels.end() && label->second == target.substr(equals + 1)))
      hosts.push_back(&host);
  }
  if (!hosts.empty()) return hosts;
  if (equals != target.npos)
    return fail("no host has the label " + in_quotes(target), "",
                "`wattle hosts --json` shows each host's labels");
  return fail(fmt::format("no host called {} has joined", in_quotes(target)), "",
              "`wattle hosts` lists them; write a label as NAME=VALUE");
}

// Empty if nothing does. A silent host is not switched on, since someone may have their hands in it.
std::string obstacle_to_lease(const Host& host) {
  const PowerRecord& power = host.record.power;
  if (power.hold == Hold::off) return "an operator holds it off";
  if (host.record.drained) return "an operator has drained it";
  if (power.test != PowerTest::none) return "its power test is running";
  if (!power.fault.empty()) return power.fault;
  if (power.state == PowerState::off && host.over_cap) return "power.cap keeps it off";
  return power.state == PowerState::on && host.silence_noted
             ? "it is silent; an operator can try `wattle host wake`"
             : "";
}

Result<> check_allowed(const Cluster& cluster, const Owner& user, const LeaseWish& wish,
                       std::span<Host* const> chosen) {
  if (wish.by_operator) return {};
  const std::string what = "cannot reserve " + printable(wish.target);
  if (const Duration most = cluster.settings.max_reservation; wish.span > most)
    return fail(what, fmt::format("power.max_reservation is {}", to_text(most)),
                "ask for less, and again before that ends");
  const Cap* cap = cap_of_user(cluster.caps, user.uid);
  if (cap == nullptr || !cap->reservations) return {};
  const auto held =
      std::ranges::count_if(cluster.hosts, [&](const Host& host) { return is_held_by(host, user); });
  const auto more = std::ranges::count_if(chosen, [&](const Host* host) { return !is_held_by(*host, user); });
  if (more == 0 || held + more <= *cap->reservations) return {};
  return fail(what,
              fmt::format("that would pass the cap of {} reserved host(s) on the user {}", *cap->reservations,
                          user.name),
              "`wattle reserve` lists them, and --release ends one");
}

void grant(Cluster& cluster, Host& host, const Owner& user, const LeaseWish& wish, Time now) {
  std::vector<Lease>& leases = host.record.leases;
  if (const auto own = std::ranges::find(leases, user.uid, &Lease::uid); own != leases.end()) {
    own->until = std::max(own->until, now + wish.span);
  } else {
    leases.push_back({user.uid, user.name, now + wish.span});
    cluster.log(host, now, "host.reserved", with_reason("is reserved for " + rounded(wish.span), wish.reason),
                user.name);
  }
  cluster.changed(host);
}

}  // namespace

Result<std::vector<HostId>> take_leases(Cluster& cluster, const Owner& user, const LeaseWish& wish,
                                        Time now) {
  auto hosts = hosts_named(cluster, wish.target);
  if (!hosts) return fail(hosts.error());
  std::string obstacle;
  std::erase_if(*hosts, [&](const Host* host) {
    const std::string why = obstacle_to_lease(*host);
    if (!why.empty()) obstacle = host->name() == wish.target ? why : fmt::format("{}: {}", host->name(), why);
    return !why.empty();
  });
  if (hosts->size() < wish.least_hosts) {
    const std::string too_few = fmt::format("only {} such host(s) can be had{}{}", hosts->size(),
                                            obstacle.empty() ? "" : "; ", obstacle);
    return fail("cannot reserve " + printable(wish.target), hosts->empty() ? obstacle : too_few);
  }
  std::ranges::stable_sort(*hosts, {}, [&](const Host* host) {
    const PowerState state = host->record.power.state;
    const bool is_coming =
        state == PowerState::on || state == PowerState::waking || !host->record.leases.empty();
    return std::tuple(!is_held_by(*host, user), !is_coming, !is_coming && host->capacity().gpus > 0,
                      ready_at(*host, cluster.settings, now));
  });
  hosts->resize(std::min<std::size_t>(hosts->size(), wish.hosts));
  if (const auto allowed = check_allowed(cluster, user, wish, *hosts); !allowed) return fail(allowed.error());

  std::vector<HostId> held;
  for (Host* host : *hosts) {
    grant(cluster, *host, user, wish, now);
    held.push_back(host->id());
  }
  return held;
}

Result<std::vector<HostId>> end_leases(Cluster& cluster, const Owner& user, std::string_view target,
                                       bool everyones, Time now) {
  const auto hosts = hosts_named(cluster, target);
  if (!hosts) return fail(hosts.error());
  std::vector<HostId> released;
  for (Host* host : *hosts) {
    if (std::erase_if(host->record.leases,
                      [&](const Lease& lease) { return everyones || lease.uid == user.uid; }) == 0)
      continue;
    cluster.log(*host, now, "host.released",
                everyones ? "is no longer reserved" : "is no longer reserved by " + user.name, user.name);
    cluster.changed(*host);
    released.push_back(host->id());
  }
  return released;
}

Time review_leases(Cluster& cluster, Host& host, Time now) {
  Time next = never;
  std::erase_if(host.record.leases, [&](const Lease& lease) {
    if (now < lease.until) {
      next = std::min(next, lease.until);
      return false;
    }
    cluster.log(host, now, "host.released", "is no longer reserved by " + lease.holder);
    cluster.changed(host);
    return true;
  });
  return next;
}

const Lease* longest_lease(const Host& host) {
  const std::vector<Lease>& leases = host.record.leases;
  return leases.empty() ? nullptr : &*std::ranges::max_element(leases, {}, &Lease::until);
}

}  // namespace wattle::coordinator
