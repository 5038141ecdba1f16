#include <algorithm>

#include "coordinator/daemon/request.hpp"
#include "coordinator/logic/explain.hpp"
#include "coordinator/logic/placement/link_loads.hpp"
#include "coordinator/logic/power/cap.hpp"
#include "core/version.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::size_t events_per_page = 1000;

void status(const Request& request) {
  const Services& services = request.services;
  const Cluster& cluster = services.logic.cluster();
  std::map<std::string_view, std::size_t> jobs;
  std::map<std::string_view, std::size_t> hosts;
  Json faults = Json::array();
  if (services.store_trouble) faults.push_back(describe(*services.store_trouble));
  for (const Error& trouble : services.config_troubles)
    faults.push_back(
        trouble.what + ": " +
        (request.user.role == AccessRole::operate ? trouble.cause : "the coordinator's log says why"));
  if (const auto& trouble = services.models->trouble()) faults.push_back(describe(*trouble));
  for (const auto& [id, job] : cluster.jobs) {
    if (!job.record.ended) ++jobs[name_of(shown_state(cluster, job))];
  }
  for (const Host& host : cluster.hosts) {
    if (host.record.removed) continue;
    ++hosts[shown_state(host)];
    if (!host.record.power.fault.empty() || host.silence_noted || !host.impostor.empty() ||
        host.record.closure || !host.not_ready.empty()) {
      faults.push_back(host.name() + ": " + explain(services.logic, host, request.now));
    } else if (const std::string why = why_never_empty(cluster, host, request.now); !why.empty()) {
      faults.push_back(host.name() + ": " + why);
    }
  }
  const auto is_barred = [](const Host& host) {
    return host.record.removed || !host.record.facts || (host.over_cap && host.empty());
  };
  if (std::ranges::any_of(cluster.hosts, &Host::over_cap) && std::ranges::all_of(cluster.hosts, is_barred))
    faults.push_back("power.cap is too low for any host to take work");
  const Settings& settings = cluster.settings;
  for (const std::string& end : loose_ends(settings.links, cluster.hosts)) faults.push_back(end);
  request.answer({{"version", version()},
                  {"mode", settings.panic     ? "panic"
                           : settings.advises ? "advise"
                                              : "act"},
                  {"cap_watts", settings.power_cap ? Json(settings.power_cap->value) : Json()},
                  {"committed_watts", committed_power(cluster).value},
                  {"address", platform::to_text(services.advertised)},
                  {"hosts", hosts},
                  {"unfinished_jobs", jobs},
                  {"faults", faults}});
}

void events(const Request& request) {
  const Json& body = request.body;
  EventQuery query{.host = body.value("host", ""),
                   .most = std::min(events_per_page, body.value("most", events_per_page))};
  if (body.contains("after")) query.after = body.at("after").get<std::int64_t>();
  if (body.contains("job")) query.job = JobId{body.at("job").get<std::uint64_t>()};
  const auto stored = read_events(request.services.store, query);
  if (!stored) return request.refuse(stored.error());
  Json list = Json::array();
  for (const StoredEvent& event : *stored) list.push_back(event_details(event));
  request.answer(std::move(list));
}

void show_policy(const Request& request) {
  const Settings defaults;
  Json list = Json::array();
  for (const SettingKey& key : setting_keys()) {
    list.push_back({{"key", key.name},
                    {"value", key.get(request.services.logic.cluster().settings)},
                    {"default", key.get(defaults)},
                    {"help", key.help}});
  }
  request.answer(std::move(list));
}

void set_policy(const Request& request) {
  const auto key = request.body.at("key").get<std::string>();
  const auto value = request.services.logic.set(key, request.body.at("value").get<std::string>(),
                                                request.user.actor(), request.now);
  if (!value) return request.reject(value.error());
  request.answer_once_stored([key, value = *value] { return Json{{"key", key}, {"value", value}}; });
}

// It answers at once, since the store may never confirm. Asking again tells whether it has.
void panic(const Request& request) {
  Coordinator& logic = request.services.logic;
  logic.panic(request.user.actor(), request.now, request.body.value("reason", ""));
  Json waking = Json::array();
  Json silent = Json::array();
  Json held_off = Json::array();
  for (const Host& host : logic.cluster().hosts) {
    if (host.record.removed || !host.record.facts) continue;
    if (host.record.power.hold == Hold::off) held_off.push_back(host.name());
    if (host.record.power.state != PowerState::on) {
      waking.push_back(host.name());
    } else if (!host.reporting) {
      silent.push_back(host.name());
    }
  }
  request.answer(
      {{"waking", waking}, {"silent", silent}, {"held_off", held_off}, {"stored", logic.is_panic_stored()}});
}

void resume(const Request& request) {
  const bool was_in_panic = request.services.logic.cluster().settings.panic;
  request.services.logic.resume(request.user.actor(), request.now);
  request.answer_once_stored([was_in_panic] { return Json{{"was_in_panic", was_in_panic}}; });
}

}  // namespace

void add_cluster_commands(Commands& commands) {
  commands["status"] = {AccessRole::view, false, status};
  commands["events"] = {AccessRole::view, false, events};
  commands["policy.show"] = {AccessRole::view, false, show_policy};
  commands["panic"] = {AccessRole::operate, false, panic};
  commands["resume"] = {.handle = resume};
  commands["policy.set"] = {.handle = set_policy};
}

}  // namespace wattle::coordinator
