#include "coordinator/daemon/host_links.hpp"

#include "platform/clock.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

namespace log = platform::log;

// A refused peer tries again every few seconds.
constexpr Duration refusal_note_period = 1min;

// A token for rejoining that went to the wrong machine would else cut the right one off.
Result<> check_is_not_elsewhere(const Cluster& cluster, const Host& host, const platform::Enrol& enrol,
                                Time now) {
  const bool reports = host.reporting && now - host.heard < cluster.settings.silence();
  if (!reports || host.record.hardware_id == enrol.hardware_id) return {};
  return fail(
      "cannot enrol " + host.name(), "other hardware is reporting under that name",
      fmt::format("if this machine is to take its place, stop the other's agent, wait {} and try again",
                  to_text(cluster.settings.silence())));
}

}  // namespace

Result<std::uint16_t> HostLinks::listen(const platform::Address& address) {
  for (const Host& host : services_.logic.cluster().hosts) learn_keys(host.record);
  auto server = platform::Server::listen(address, services_.keys, [this](const platform::PublicKey& key) {
    return speaker_with(key) || services_.remote_keys.holder_of(platform::to_text(key)) != nullptr;
  });
  if (!server) return fail(server.error());
  return server_.emplace(std::move(*server)).port();
}

void HostLinks::learn_keys(const HostRecord& host) {
  if (!host.key.empty()) hosts_by_key_[host.key] = host.id;
  if (!host.join_key.empty()) hosts_by_key_[host.join_key] = host.id;
}

std::optional<HostLinks::Speaker> HostLinks::speaker_with(const platform::PublicKey& key) const {
  const std::string text = platform::to_text(key);
  const auto found = hosts_by_key_.find(text);
  if (found == hosts_by_key_.end()) return std::nullopt;
  const HostRecord& host = services_.logic.cluster().host(found->second).record;
  if (host.key != text && host.join_key != text) return std::nullopt;
  return Speaker{host.id, host.join_key == text};
}

void HostLinks::serve(Time now) {
  for (const platform::Received& received : server_->receive()) take(received, now);
  note_refusals(now);
}

void HostLinks::take(const platform::Received& received, Time now) {
  const std::optional<Speaker> speaker = speaker_with(received.sender);
  if (!speaker || std::holds_alternative<platform::RemoteCall>(received.message))
    return take_call(received, now);
  const auto refuse = [&](std::string reason) {
    server_->send(received.route, platform::Refusal{std::move(reason)});
  };
  const auto* enrol = std::get_if<platform::Enrol>(&received.message);
  if (speaker->joining != (enrol != nullptr)) {
    return refuse(speaker->joining ? "a token's key may only enrol" : "only a token's key may enrol");
  }

  if (enrol != nullptr) {
    const Cluster& cluster = services_.logic.cluster();
    const auto enrolled =
        check_is_not_elsewhere(cluster, cluster.host(speaker->host), *enrol, now).and_then([&] {
          return services_.logic.enrol(speaker->host, platform::to_text(enrol->key), enrol->hardware_id, now);
        });
    if (!enrolled) return refuse(describe(enrolled.error()));
    services_.once_stored.emplace_back(
        [this, route = received.route] { server_->send(route, platform::Enrolled{}); });
  } else if (const auto* chunk = std::get_if<platform::LogChunk>(&received.message)) {
    take_log(speaker->host, received.route, *chunk);
  } else if (const auto* slices = std::get_if<platform::HistoryChunk>(&received.message)) {
    take_history(speaker->host, received.route, *slices);
  } else if (const auto* output = std::get_if<platform::ExecOutput>(&received.message)) {
    server_->send(received.route, services_.exec_sessions.on_host(speaker->host, *output, now));
  } else if (const auto& report = std::get<HostReport>(received.message);
             services_.logic.on_report(speaker->host, report, now)) {
    // Only an accepted report moves the route, so a clone cannot draw a host's orders to itself.
    routes_[speaker->host] = received.route;
  } else if (report.facts.hardware_id != services_.logic.cluster().host(speaker->host).record.hardware_id) {
    refuse("this key joined from other hardware, so this machine is quarantined; give it a token of its own");
  }
}

void HostLinks::take_call(const platform::Received& received, Time now) {
  const std::string sender = platform::to_text(received.sender);
  const RemoteKey* holder = services_.remote_keys.holder_of(sender);
  const auto* call = std::get_if<platform::RemoteCall>(&received.message);
  if (holder == nullptr || call == nullptr) {
    server_->send(received.route, platform::Refusal{"this key may not send that"});
    return;
  }
  RemoteKey key = *holder;
  if (key.key == sender && !std::exchange(key.previous_key, {}).empty()) {
    services_.remote_keys.put(key);
    services_.logic.log({.at = now,
                         .kind = "key.retired",
                         .actor = "key " + key.name,
                         .text = fmt::format("the key {}'s predecessor no longer works", key.name)});
  }
  services_.on_remote_call(
      key, call->request, [this, route = received.route, id = call->id](const std::string& bytes) {
        constexpr std::size_t piece = 4 << 20;
        for (std::size_t at = 0; at < bytes.size(); at += piece)
          if (!server_->send(route,
                             platform::RemoteAnswer{id, bytes.substr(at, piece), at + piece < bytes.size()}))
            return;
      });
}

void HostLinks::take_log(HostId host, const platform::Route& route, const platform::LogChunk& chunk) {
  const Cluster& cluster = services_.logic.cluster();
  const platform::LogAck refusal{.attempt = chunk.attempt, .refused = true};
  if (cluster.host(host).attempts.find(chunk.attempt) == nullptr) {
    server_->send(route, refusal);
    return;
  }
  services_.log_worker.run([&logs = services_.logs, chunk] { return logs.append(chunk); },
                           [this, route](const Result<platform::LogAck>& stored) {
                             // After a refusal of this kind, the agent tries again.
                             server_->send(route, stored ? platform::ToAgent(*stored)
                                                         : platform::Refusal{describe(stored.error())});
                           });
}

void HostLinks::take_history(HostId host, const platform::Route& route, const platform::HistoryChunk& chunk) {
  const HostRecord& record = services_.logic.cluster().host(host).record;
  if (chunk.hardware_id != record.hardware_id) {
    server_->send(route, platform::Refusal{"this key joined from other hardware"});
    return;
  }
  services_.energy->accept(record, chunk, [this, route](const Result<platform::HistoryAck>& ack) {
    server_->send(route, ack ? platform::ToAgent(*ack) : platform::Refusal{describe(ack.error())});
  });
}

void HostLinks::send(HostId host, const platform::ToAgent& message) {
  if (!services_.leads(platform::now())) return;
  if (const auto route = routes_.find(host); route != routes_.end()) server_->send(route->second, message);
}

void HostLinks::note_refusals(Time now) {
  const platform::Refusals& refusals = server_->refusals();
  const std::uint64_t count = refusals.unknown_keys + refusals.bad_messages;
  if (count == refusals_noted_ || now < next_refusal_note_) return;
  log::warning("refused {} connection(s) or message(s); the latest: {}", count - refusals_noted_,
               refusals.latest);
  refusals_noted_ = count;
  next_refusal_note_ = now + refusal_note_period;
}

}  // namespace wattle::coordinator
