#include <fmt/core.h>

#include "coordinator/daemon/addresses.hpp"
#include "coordinator/daemon/request.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/transport/token.hpp"

namespace wattle::coordinator {
namespace {

const Host* named_host(const Request& request) {
  const Cluster& cluster = request.services.logic.cluster();
  const auto name = request.body.at("host").get<std::string>();
  if (const Host* host = cluster.find_host(name)) return host;
  std::vector<std::string_view> names;
  for (const Host& host : cluster.hosts) {
    if (!host.record.removed) names.emplace_back(host.name());
  }
  const std::string_view meant = nearest(name, names);
  request.reject({fmt::format("there is no host \"{}\"", name), "",
                  meant.empty() ? "`wattle hosts` lists them" : fmt::format("did you mean {}?", meant)});
  return nullptr;
}

PowerSwitch switch_from(const Json& json) {
  if (json.is_null()) return {};
  const auto kind = json.at("kind").get<std::string>();
  if (kind == "wol")
    return WakeOnLanSwitch{.mac = json.at("mac"), .address = json.at("address"), .port = json.at("port")};
  if (kind == "command") return CommandSwitch{.name = json.at("name"), .argument = json.at("argument")};
  if (kind == "redfish") {
    return RedfishSwitch{.url = json.at("url"),
                         .user = json.at("user"),
                         .password_file = json.at("password_file"),
                         .system = json.at("system"),
                         .ca_file = json.at("ca_file"),
                         .pin = json.at("pin")};
  }
  return IpmiSwitch{.address = json.at("address"),
                    .port = json.at("port"),
                    .user = json.at("user"),
                    .password_file = json.at("password_file"),
                    .cipher_suite = json.at("cipher_suite")};
}

Result<PowerChange> power_change_from(const Request& request) {
  const Json& body = request.body;
  const Cluster& cluster = request.services.logic.cluster();
  const Switches& switches = *request.services.switches;
  const auto name = body.at("host").get<std::string>();
  PowerChange change;
  if (body.contains("allowed")) change.consent = body.at("allowed").get<bool>();
  if (body.contains("switch")) {
    auto power_switch = platform::checked(switch_from(body.at("switch")), switches.site());
    if (!power_switch) return fail(power_switch.error());
    change.power_switch = std::move(*power_switch);
  } else if (const Host* host = cluster.find_host(name); host != nullptr && change.consent == true) {
    const auto backed = switches.check_backed(host->record.power.power_switch);
    if (!backed) return fail(backed.error());
  }
  const auto is_free = check_switch_is_free(cluster, name, change);
  if (!is_free) return fail(is_free.error());
  return change;
}

HostCommands commands_for(const Request& request) {
  return request.services.logic.hosts(request.user.actor(), request.now, request.body.value("reason", ""));
}

void answer_with_host(const Request& request, HostId id, const Result<>& result) {
  if (!result) return request.refuse(result.error());
  // Whoever gives a command may just have mended the BMC.
  request.services.switches->forget(id);
  request.answer_once_stored([&logic = request.services.logic, id, user = request.user] {
    return host_details(logic, logic.cluster().host(id), user, platform::now());
  });
}

void list(const Request& request) {
  const Coordinator& logic = request.services.logic;
  Json hosts = Json::array();
  for (const Host& host : logic.cluster().hosts) {
    if (!host.record.removed) hosts.push_back(host_details(logic, host, request.user, request.now));
  }
  request.answer(std::move(hosts));
}

void show(const Request& request) {
  if (const Host* host = named_host(request)) {
    request.answer(host_details(request.services.logic, *host, request.user, request.now));
  }
}

// Its secret half is kept nowhere, but can be made again from the coordinator's key.
platform::JoinToken token_for(const Services& services, const std::string& name, Time expires) {
  return {.coordinator = services.advertised,
          .coordinator_key = services.keys.public_key,
          .host_name = name,
          .one_time_key = platform::derive_one_time_key(services.keys, name, expires),
          .fallbacks = fallbacks_for(services.advertised)};
}

// Nothing if the host needs a new one.
std::optional<platform::JoinToken> standing_token(const Request& request, const HostRecord& host) {
  platform::JoinToken token = token_for(request.services, host.name, host.join_expires);
  if (const auto key = platform::parse_public_key(host.key); key && host.facts) {
    token.one_time_key = {};
    token.member = *key;
    return token;
  }
  const bool is_valid = host.join_used || request.now < host.join_expires;
  if (is_valid && host.join_key == platform::to_text(token.one_time_key.public_key)) return token;
  return std::nullopt;
}

void add(const Request& request) {
  const auto change = power_change_from(request);
  if (!change) return request.reject(change.error());
  const Cluster& cluster = request.services.logic.cluster();
  const auto name = request.body.at("host").get<std::string>();
  const bool rejoin = request.body.value("rejoin", false);
  HostCommands commands = commands_for(request);

  const Host* known = cluster.find_host(name);
  auto token = known != nullptr && !rejoin ? standing_token(request, known->record) : std::nullopt;
  const bool invites = !token;
  if (invites) {
    token = token_for(request.services, name, request.now + token_life);
    const auto invited = commands.invite(name, platform::to_text(token->one_time_key.public_key), rejoin);
    if (!invited) return request.reject(invited.error());
  }
  const HostRecord& host = cluster.find_host(name)->record;
  const bool changed = invites ||
                       change->power_switch.value_or(host.power.power_switch) != host.power.power_switch ||
                       change->consent.value_or(host.power.consent) != host.power.consent;
  if (const auto set = commands.change_power(host.id, *change); !set) return request.refuse(set.error());
  const Time expires = std::chrono::floor<std::chrono::seconds>(host.join_expires);
  request.answer_once_stored([token = *token, expires, changed] {
    return Json{{"name", token.host_name},
                {"token", platform::to_text(token)},
                {"coordinator", platform::to_text(token.coordinator)},
                {"expires", token.member ? Json() : Json(to_text(expires))},
                {"joined", token.member.has_value()},
                {"changed", changed}};
  });
}

void set(const Request& request) {
  const Host* host = named_host(request);
  if (host == nullptr) return;
  const auto change = power_change_from(request);
  if (!change) return request.reject(change.error());
  answer_with_host(request, host->id(), commands_for(request).change_power(host->id(), *change));
}

void remove(const Request& request) {
  if (const Host* host = named_host(request)) {
    answer_with_host(request, host->id(),
                     commands_for(request).remove(host->id(), request.body.value("force", false)));
  }
}

template <Result<> (HostCommands::*action)(HostId)>
void act(const Request& request) {
  if (const Host* host = named_host(request)) {
    answer_with_host(request, host->id(), (commands_for(request).*action)(host->id()));
  }
}

void test_power(const Request& request) {
  if (const Host* host = named_host(request)) {
    answer_with_host(request, host->id(),
                     commands_for(request).test_power(host->id(), request.body.value("sleep", false)));
  }
}

}  // namespace

void add_host_commands(Commands& commands) {
  commands["host.list"] = {AccessRole::view, false, list};
  commands["host.show"] = {AccessRole::view, false, show};
  commands["host.add"] = {.handle = add};
  commands["host.set"] = {.handle = set};
  commands["host.remove"] = {.handle = remove};
  commands["host.drain"] = {.handle = act<&HostCommands::drain>};
  commands["host.resume"] = {.handle = act<&HostCommands::resume>};
  commands["host.wake"] = {.handle = act<&HostCommands::hold_on>};
  commands["host.off"] = {.handle = act<&HostCommands::hold_off>};
  commands["host.test-power"] = {.handle = test_power};
}

}  // namespace wattle::coordinator
