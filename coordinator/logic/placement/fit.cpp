#include "coordinator/logic/placement/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

std::optional<Misfit> closure(const Host& host) {
  if (host.availability() != Availability::closed) return std::nullopt;
  return host.record.drained || host.record.power.hold == Hold::off ? Misfit::withheld : Misfit::closed;
}

std::optional<Misfit> shortage(const Resources& load, const Resources& capacity) {
  if (load.cores > capacity.cores) return Misfit::cores;
  if (load.memory > capacity.memory) return Misfit::memory;
  if (load.bandwidth > capacity.bandwidth) return Misfit::bandwidth;
  return std::nullopt;
}

// Adds the task's ports to `taken`, unless it has no place on the host.
std::optional<Misfit> take_place(const Host& host, const TaskSpec& spec, std::set<std::uint32_t>& taken) {
  if (const auto misfit = unsuited(host, spec)) return misfit;
  for (const Port& port : spec.ports) {
    if (host.ports.contains(port_key(port)) || !taken.insert(port_key(port)).second) return Misfit::ports;
  }
  return std::nullopt;
}

// Empty if the host names none.
std::string_view networks_of(const Host& host) {
  if (!host.record.facts) return {};
  for (const auto& [key, value] : host.record.facts->labels) {
    if (key == network_label) return value;
  }
  return {};
}

std::string_view take_name(std::string_view& list) {
  const std::string_view name = list.substr(0, list.find(','));
  list.remove_prefix(std::min(list.size(), name.size() + 1));
  return trimmed(name);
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
      {"lacks its labels", "lack its labels"},
      {"forbids something that it needs", "forbid something that it needs"},
      {"has its ports in use", "have its ports in use"},
      {"cannot reach its linked tasks", "cannot reach its linked tasks"},
      {"lacks free cores", "lack free cores"},
      {"lacks free memory", "lack free memory"},
      {"lacks free bandwidth", "lack free bandwidth"},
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
  return first_forbidden(facts.allowed, spec).empty() ? std::nullopt : std::optional(Misfit::forbidden);
}

bool reach_each_other(const Host& a, const Host& b) {
  const std::string_view ours = networks_of(a);
  const std::string_view theirs = networks_of(b);
  if (ours.empty() || theirs.empty() || ours == theirs) return true;
  for (std::string_view left = ours; !left.empty();) {
    const std::string_view name = take_name(left);
    for (std::string_view right = theirs; !name.empty() && !right.empty();) {
      if (take_name(right) == name) return true;
    }
  }
  return false;
}

std::optional<Misfit> misfit_whole(const Host& host, const Unit& unit) {
  if (const auto misfit = closure(host)) return misfit;
  if (unit.constrained || host.record.facts->allowed.users) {
    std::set<std::uint32_t> ports;
    for (const UnitTask& task : unit.tasks) {
      if (const auto misfit = take_place(host, *task.spec, ports)) return misfit;
    }
  }
  return shortage(host.load() + unit.total, host.capacity());
}

Spread::Spread(const Unit& unit, bool on_empty_hosts)
    : unit_(&unit), on_empty_hosts_(on_empty_hosts), hosts_(unit.tasks.size()) {}

Resources Spread::extra(HostId host, std::size_t position) const {
  const UnitTask& task = unit_->tasks[position];
  Resources extra{.cores = task.spec->cores, .memory = task.spec->memory};
  for (const Peer& peer : task.peers) extra.bandwidth += peer.traffic * (hosts_[peer.task] == host ? -1 : 1);
  return extra;
}

Resources Spread::load_with(const Host& host, std::size_t position) const {
  Resources load = extra(host.id(), position);
  if (!on_empty_hosts_) load += host.load();
  if (const auto added = added_.find(host.id()); added != added_.end()) load += added->second.load;
  return load;
}

std::optional<Misfit> Spread::misfit(const Host& host, std::size_t position) const {
  if (!host.record.facts) return Misfit::closed;
  if (const auto misfit = closure(host); misfit && !on_empty_hosts_) return misfit;
  const TaskSpec& spec = *unit_->tasks[position].spec;
  if (const auto misfit = unsuited(host, spec)) return misfit;
  const auto added = added_.find(host.id());
  for (const Port& port : spec.ports) {
    if (!on_empty_hosts_ && host.ports.contains(port_key(port))) return Misfit::ports;
    if (added != added_.end() && added->second.ports.contains(port_key(port))) return Misfit::ports;
  }
  return shortage(load_with(host, position), host.capacity());
}

std::vector<HostId> Spread::place_all(const Chooser& choose) {
  std::vector<std::size_t> order(hosts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return unit_->tasks[a].spec->cores > unit_->tasks[b].spec->cores;
  });
  std::vector<HostId> chosen(hosts_.size());
  for (const std::size_t position : order) {
    const Host* host = choose(*this, position);
    if (host == nullptr) return {};
    Added& added = added_[host->id()];
    added.load += extra(host->id(), position);
    for (const Port& port : unit_->tasks[position].spec->ports) added.ports.insert(port_key(port));
    hosts_[position] = chosen[position] = host->id();
  }
  return chosen;
}

std::vector<HostId> pack_on_empty(std::span<const Host> hosts, const Unit& unit,
                                  const std::function<bool(const Host&)>& usable) {
  const auto first_fit = [&](const Spread& spread, std::size_t position) -> const Host* {
    for (const Host& host : hosts) {
      if (usable(host) && !spread.misfit(host, position)) return &host;
    }
    return nullptr;
  };
  return Spread(unit, true).place_all(first_fit);
}

std::optional<Misfit> check_proposal(std::span<const Host> hosts, const Unit& unit,
                                     std::span<const HostId> proposed) {
  if (proposed.size() != unit.tasks.size()) return Misfit::closed;
  std::map<HostId, Resources> added;
  std::map<HostId, std::set<std::uint32_t>> ports;
  for (std::size_t position = 0; position < proposed.size(); ++position) {
    const HostId id = proposed[position];
    if (number(id) >= hosts.size()) return Misfit::closed;
    const Host& host = hosts[number(id)];
    if (const auto misfit = closure(host)) return misfit;
    if (const auto misfit = take_place(host, *unit.tasks[position].spec, ports[id])) return misfit;
    added[id] += claim_of(unit, proposed, position);
    if (const auto misfit = shortage(host.load() + added[id], host.capacity())) return misfit;
  }
  return std::nullopt;
}

}  // namespace wattle::coordinator
