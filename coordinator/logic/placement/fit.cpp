#include "coordinator/logic/placement/fit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "coordinator/logic/withheld.hpp"

namespace wattle::coordinator {
namespace {

std::optional<Misfit> closure(const Host& host) {
  if (host.availability() != Availability::closed) return std::nullopt;
  if (is_withheld(host)) return Misfit::withheld;
  if (host.record.closure) return Misfit::failing;
  return host.over_cap ? Misfit::power_cap : Misfit::closed;
}

std::optional<Misfit> shortage(const Resources& load, const Resources& capacity) {
  if (load.gpus > capacity.gpus) return Misfit::gpus;
  if (load.cores > capacity.cores) return Misfit::cores;
  if (load.memory > capacity.memory) return Misfit::memory;
  if (load.bandwidth > capacity.bandwidth) return Misfit::bandwidth;
  return std::nullopt;
}

// Overcommit lets more be promised in all, but never to one unit more than the host has.
std::optional<Misfit> shortage(const Host& host, const Resources& load, Cores newcomer) {
  if (newcomer > host.capacity().cores) return Misfit::cores;
  const std::optional<Misfit> misfit = shortage(load, host.allowance());
  return misfit && (load - host.earmarked).fits_in(host.allowance()) ? Misfit::earmarked : misfit;
}

// Adds the task's ports to `taken`, unless it has no place on the host.
std::optional<Misfit> take_place(const Host& host, const TaskSpec& spec, std::set<std::uint32_t>& taken) {
  if (const auto misfit = unsuited(host, spec)) return misfit;
  for (const Port& port : spec.ports) {
    if (host.ports.contains(port_key(port)) || !taken.insert(port_key(port)).second) return Misfit::ports;
  }
  return std::nullopt;
}

bool reaches_all(std::span<const Host> hosts, const Host& host, const auto& others) {
  return std::all_of(others.begin(), others.end(),
                     [&](HostId other) { return reach_each_other(host, hosts[number(other)]); });
}

}  // namespace

std::string Misfits::describe() const {
  struct Words {
    std::string_view one, many;
  };
  constexpr std::array<Words, misfit_kinds> words{{
      {"is not up or not ready", "are not up or not ready"},
      {"is drained or held off until `wattle host resume`",
       "are drained or held off until `wattle host resume`"},
      {"is closed for failing tasks", "are closed for failing tasks"},
      {"is held back by power.cap", "are held back by power.cap"},
      {"lacks its labels", "lack its labels"},
      {"forbids something that it needs", "forbid something that it needs"},
      {"needs a newer agent for it", "need a newer agent for it"},
      {"cannot get or run its image", "cannot get or run its image"},
      {"has its ports in use", "have its ports in use"},
      {"cannot reach its linked tasks", "cannot reach its linked tasks"},
      {"lacks free cores", "lack free cores"},
      {"lacks free memory", "lack free memory"},
      {"lacks free bandwidth", "lack free bandwidth"},
      {"lacks free GPUs", "lack free GPUs"},
      {"keeps its room for a job that has waited longer", "keep their room for jobs that have waited longer"},
      {"cannot restore its checkpoint", "cannot restore its checkpoint"},
      {"keeps its last cores for scaling", "keep their last cores for scaling"},
  }};
  std::vector<std::string> parts;
  for (std::size_t cause = 0; cause < words.size(); ++cause) {
    if (hosts_[cause] == 1) parts.push_back(fmt::format("1 host {}", words[cause].one));
    if (hosts_[cause] > 1) parts.push_back(fmt::format("{} hosts {}", hosts_[cause], words[cause].many));
  }
  return parts.empty() ? "no host has joined" : fmt::format("{}", fmt::join(parts, ", "));
}

std::optional<Misfit> unsuited(const Host& host, const TaskSpec& spec) {
  const HostFacts& facts = *host.record.facts;
  if (!std::includes(facts.labels.begin(), facts.labels.end(), spec.host_labels.begin(),
                     spec.host_labels.end())) {
    return Misfit::labels;
  }
  if (facts.task_format < spec.least_task_format()) return Misfit::too_old;
  if (!host.barred_images.empty() && host.barred_images.contains(image_key(spec.image))) return Misfit::image;
  return first_forbidden(facts.allowed, spec).empty() ? std::nullopt : std::optional(Misfit::forbidden);
}

std::optional<Misfit> misfit_whole(const Host& host, const Unit& unit) {
  if (const auto misfit = closure(host)) return misfit;
  if (unit.constrained || host.record.facts->allowed.users || !host.barred_images.empty()) {
    std::set<std::uint32_t> ports;
    for (const UnitTask& task : unit.tasks) {
      if (const auto misfit = take_place(host, *task.spec, ports)) return misfit;
    }
  }
  return shortage(host, host.load() + unit.total, unit.total.cores);
}

std::optional<Misfit> misfit_whole(std::span<const Host> hosts, const Host& host, const Unit& unit) {
  if (const auto misfit = misfit_whole(host, unit); misfit || !unit.constrained) return misfit;
  for (const UnitTask& task : unit.tasks) {
    if (!reaches_all(hosts, host, task.anchors)) return Misfit::unreachable;
  }
  return std::nullopt;
}

Spread::Spread(std::span<const Host> hosts, const Unit& unit, bool on_empty_hosts, std::string_view network)
    : hosts_(hosts),
      unit_(&unit),
      on_empty_hosts_(on_empty_hosts),
      network_(network),
      chosen_(unit.tasks.size()),
      added_(hosts.size()) {}

std::vector<HostId> Spread::place_all(std::span<const Host> hosts, const Unit& unit, bool on_empty_hosts,
                                      const Chooser& choose) {
  if (auto chosen = Spread(hosts, unit, on_empty_hosts, {}).run(choose); !chosen.empty()) return chosen;
  for (const std::string_view network : networks_among(hosts)) {
    if (auto chosen = Spread(hosts, unit, on_empty_hosts, network).run(choose); !chosen.empty())
      return chosen;
  }
  return {};
}

std::vector<HostId> Spread::run(const Chooser& choose) {
  std::vector<std::size_t> order(chosen_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return unit_->tasks[a].spec->cores > unit_->tasks[b].spec->cores;
  });
  std::vector<HostId> chosen(chosen_.size());
  for (const std::size_t position : order) {
    turn_to(unit_->tasks[position]);
    const Host* host = choose(*this);
    if (host == nullptr) return {};
    added_[number(host->id())].load += need(*host);
    for (const Port& port : task_->spec->ports) ports_.emplace(host->id(), port_key(port));
    chosen_[position] = chosen[position] = host->id();
  }
  return chosen;
}

void Spread::turn_to(const UnitTask& task) {
  for (const HostId host : peer_hosts_) added_[number(host)].to_peers = {};
  task_ = &task;
  need_ = task.spec->needs();
  peer_hosts_ = {task.anchors.begin(), task.anchors.end()};
  for (const Peer& peer : task.peers) {
    need_.bandwidth += peer.traffic;
    if (const std::optional<HostId> host = chosen_[peer.task]) {
      added_[number(*host)].to_peers += peer.traffic;
      peer_hosts_.insert(*host);
    }
  }
}

std::optional<Misfit> Spread::misfit(const Host& host) const {
  if (!host.record.facts) return Misfit::closed;
  if (const auto misfit = closure(host); misfit && !on_empty_hosts_) return misfit;
  const Resources load = load_with(host);
  if (const auto misfit = shortage(host, load, added(host).load.cores + need_.cores)) return misfit;
  if (const auto misfit = unsuited(host, *task_->spec)) return misfit;
  for (const Port& port : task_->spec->ports) {
    if (!on_empty_hosts_ && host.ports.contains(port_key(port))) return Misfit::ports;
    if (ports_.contains({host.id(), port_key(port)})) return Misfit::ports;
  }
  if (!network_.empty() && !is_in_network(host, network_)) return Misfit::unreachable;
  return reaches_all(hosts_, host, peer_hosts_) ? std::nullopt : std::optional(Misfit::unreachable);
}

std::vector<HostId> pack_on_empty(std::span<const Host> hosts, const Unit& unit,
                                  const std::function<bool(const Host&)>& usable) {
  return Spread::place_all(hosts, unit, true, [&](const Spread& spread) -> const Host* {
    for (const Host& host : hosts) {
      if (usable(host) && !spread.misfit(host)) return &host;
    }
    return nullptr;
  });
}

std::vector<HostId> pack_as_accepted(std::span<const Host> hosts, const Unit& unit) {
  return pack_on_empty(hosts, unit, [](const Host& host) {
    return host.empty() && host.availability() != Availability::closed;
  });
}

std::optional<Misfit> check_proposal(std::span<const Host> hosts, const Unit& unit,
                                     std::span<const HostId> proposed) {
  if (proposed.size() != unit.tasks.size()) return Misfit::closed;
  // The common case needs no sums.
  const bool one_host =
      std::adjacent_find(proposed.begin(), proposed.end(), std::not_equal_to{}) == proposed.end();
  if (one_host && !proposed.empty() && number(proposed.front()) < hosts.size())
    return misfit_whole(hosts, hosts[number(proposed.front())], unit);

  std::map<HostId, Resources> added;
  std::map<HostId, std::set<std::uint32_t>> ports;
  for (std::size_t position = 0; position < proposed.size(); ++position) {
    const HostId id = proposed[position];
    if (number(id) >= hosts.size()) return Misfit::closed;
    const Host& host = hosts[number(id)];
    if (const auto misfit = closure(host)) return misfit;
    const UnitTask& task = unit.tasks[position];
    if (const auto misfit = take_place(host, *task.spec, ports[id])) return misfit;
    std::set<HostId> linked(task.anchors.begin(), task.anchors.end());
    for (const Peer& peer : task.peers) {
      if (peer.task < position) linked.insert(proposed[peer.task]);
    }
    if (!reaches_all(hosts, host, linked)) return Misfit::unreachable;
    added[id] += claim_of(unit, proposed, position);
    if (const auto misfit = shortage(host, host.load() + added[id], added[id].cores)) return misfit;
  }
  return std::nullopt;
}

}  // namespace wattle::coordinator
