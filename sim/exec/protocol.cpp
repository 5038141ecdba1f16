#include "sim/exec/protocol.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "core/text.hpp"

namespace wattle::sim::exec {
namespace {

using Json = nlohmann::ordered_json;
using coordinator::Availability;

/// Shorter, and a run would crawl; much longer, and the simulation would give the unit up.
constexpr Duration soonest_retry = 1s;
constexpr Duration latest_retry = 24h;

tl::unexpected<std::string> wrong(std::string why) { return tl::unexpected(std::move(why)); }

double seconds(Time time) { return to_seconds(time.time_since_epoch()); }

template <class T, class Convert>
Json or_null(const std::optional<T>& value, Convert convert) {
  return value ? Json(convert(*value)) : Json();
}

std::string line_of(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const Resources& resources) {
  return {{"cores", core_count(resources.cores)},
          {"memory_bytes", resources.memory.value},
          {"bits_per_second", resources.bandwidth.value},
          {"gpus", resources.gpus}};
}

Json json_of(const PowerCurve& curve) {
  return {{"idle_watts", curve.idle.value},
          {"cpu_watts", curve.cpu.value},
          {"cpu_squared_watts", curve.cpu_squared.value},
          {"memory_watts", curve.memory.value},
          {"network_watts", curve.network.value}};
}

std::string_view name_of(Availability availability) {
  switch (availability) {
    case Availability::awake: return "awake";
    case Availability::booting: return "booting";
    case Availability::asleep: return "asleep";
    case Availability::closed: return "closed";
  }
  return {};
}

std::string_view name_of(agent::WorkBasis basis) {
  switch (basis) {
    case agent::WorkBasis::estimate: return "estimate";
    case agent::WorkBasis::overrun: return "overrun";
    case agent::WorkBasis::unknown: return "unknown";
  }
  return {};
}

Json json_of(const coordinator::Host& host) {
  const HostFacts& facts = *host.record.facts;
  const auto boot_seconds = [](const coordinator::WakeProof& proof) { return to_seconds(proof.boot_time); };
  return {{"id", host.id()},
          {"state", name_of(host.availability())},
          {"capacity", json_of(facts.capacity)},
          {"load", json_of(host.load())},
          {"tasks", host.tasks.size()},
          {"power", json_of(facts.curve)},
          {"boot_seconds", or_null(host.record.power.proof, boot_seconds)},
          {"labels", facts.labels}};
}

Json json_of(const coordinator::UnitTask& task) {
  Json peers = Json::array();
  for (const coordinator::Peer& peer : task.peers)
    peers.push_back({{"task", peer.task}, {"bits_per_second", peer.traffic.value}});
  return {{"cores", core_count(task.spec->cores)},
          {"max_cores", or_null(task.spec->max_cores, core_count)},
          {"memory_bytes", task.spec->memory.value},
          {"gpus", task.spec->gpus},
          {"estimate_seconds", or_null(task.spec->runtime, to_seconds)},
          {"peers", std::move(peers)}};
}

Json json_of(const agent::ContainerView& container) {
  return {{"id", container.attempt},
          {"request", core_count(container.request)},
          {"ceiling", core_count(container.ceiling)},
          {"limit", core_count(container.limit)},
          {"usable", core_count(container.usable)},
          {"used", core_count(container.used)},
          {"memory_bytes", container.memory.value},
          {"service", container.service},
          {"throttled", container.throttled},
          {"work_left_core_seconds", container.work_left.value},
          {"work_basis", name_of(container.basis)},
          {"due_in_seconds", or_null(container.due_in, to_seconds)}};
}

Parsed<Json> object_in(std::string_view line) {
  // An answer is nearly flat, and the library copies nested values by recursion.
  constexpr std::ptrdiff_t most_brackets = 1'000;
  if (std::ranges::count_if(line, [](char letter) { return letter == '[' || letter == '{'; }) > most_brackets)
    return wrong(fmt::format("it has more than {} brackets", most_brackets));
  Json answer = Json::parse(line, nullptr, false);
  if (answer.is_object()) return answer;
  if (!answer.is_discarded()) return wrong("that is not a JSON object");
  const bool has_nan =
      line.find("NaN") != std::string_view::npos || line.find("Infinity") != std::string_view::npos;
  if (has_nan && line.starts_with('{')) return wrong("JSON has no NaN or Infinity");
  return wrong("that is not JSON (anything but answers belongs on standard error)");
}

/// A whole number that no host has stays one, for `check_proposal` to refuse.
Parsed<HostId> host_in(const Json& value) {
  constexpr double none = std::numeric_limits<std::uint32_t>::max();
  const double id = value.is_number() ? value.get<double>() : 0.5;
  if (id != std::floor(id)) return wrong("a host's id is a whole number");
  return HostId{static_cast<std::uint32_t>(id < 0 ? none : std::min(id, none))};
}

Parsed<std::vector<HostId>> hosts_in(const Json& answer, std::size_t tasks) {
  const bool whole = answer.contains("host");
  if (whole == answer.contains("hosts")) return wrong(R"(it must have either "host" or "hosts")");
  const Json& given = answer.at(whole ? "host" : "hosts");
  if (given.is_null()) return {};
  if (whole) return host_in(given).map([&](HostId id) { return std::vector(tasks, id); });
  if (!given.is_array()) return wrong(R"("hosts" is a list, with a host's id for each task)");
  std::vector<HostId> hosts;
  for (const Json& value : given) {
    const auto id = host_in(value);
    if (!id) return wrong(id.error());
    hosts.push_back(*id);
  }
  return hosts;
}

}  // namespace

std::string greeting(std::string_view role, std::uint64_t seed) {
  return line_of({{"type", "hello"}, {"protocol", protocol_version}, {"role", role}, {"seed", seed}});
}

Parsed<> read_greeting(std::string_view line) {
  const auto answer = object_in(line);
  if (!answer) return wrong(answer.error());
  if (answer->contains("protocol") && answer->at("protocol") == protocol_version) return {};
  return wrong(
      fmt::format(R"(this wattle speaks protocol {0}, and expects {{"protocol": {0}}})", protocol_version));
}

std::string place_request(const coordinator::PlacementView& view, const coordinator::Unit& unit,
                          const Offer& offer) {
  Json tasks = Json::array();
  for (const coordinator::UnitTask& task : unit.tasks) tasks.push_back(json_of(task));
  Json changed = Json::array();
  for (const coordinator::Host* host : offer.changed) changed.push_back(json_of(*host));
  return line_of({{"type", "place"},
                  {"time", seconds(view.now)},
                  {"slot_seconds", to_seconds(view.settings.slot)},
                  {"unit",
                   {{"first_offered", seconds(view.first_offered)},
                    {"deadline", or_null(unit.deadline, seconds)},
                    {"total", json_of(unit.total)},
                    {"tasks", std::move(tasks)}}},
                  {"changed_hosts", std::move(changed)},
                  {"fits", offer.fits},
                  {"spread", offer.spread}});
}

Parsed<Placing> read_placing(std::string_view line, std::size_t tasks) {
  const auto answer = object_in(line);
  if (!answer) return wrong(answer.error());
  auto hosts = hosts_in(*answer, tasks);
  if (!hosts) return wrong(hosts.error());
  Placing placing{.hosts = std::move(*hosts)};

  const auto retry = answer->find("retry_seconds");
  if (retry == answer->end() || retry->is_null()) return placing;
  const double wait = retry->is_number() ? retry->get<double>() : 0;
  if (wait < to_seconds(soonest_retry) || wait > to_seconds(latest_retry)) {
    return wrong(fmt::format(R"("retry_seconds" is a number from {} to {})", to_seconds(soonest_retry),
                             to_seconds(latest_retry)));
  }
  placing.retry_in = from_seconds(wait);
  return placing;
}

std::string scale_request(HostId id, const agent::HostView& host) {
  Json containers = Json::array();
  for (const agent::ContainerView& container : host.containers) containers.push_back(json_of(container));
  return line_of(
      {{"type", "scale"},
       {"time", seconds(host.now)},
       {"slot_seconds", to_seconds(host.slot)},
       {"host", {{"id", id}, {"capacity", json_of(host.capacity)}, {"power", json_of(host.curve)}}},
       {"containers", std::move(containers)}});
}

Parsed<agent::Proposal> read_cores(std::string_view line) {
  const auto answer = object_in(line);
  if (!answer) return wrong(answer.error());
  const auto cores = answer->find("cores");
  if (cores == answer->end() || !cores->is_array() ||
      !std::all_of(cores->begin(), cores->end(), [](const Json& value) { return value.is_number(); })) {
    return wrong(R"(it must have "cores", a list with a number for each container)");
  }
  return cores->get<agent::Proposal>();
}

}  // namespace wattle::sim::exec
