#include "platform/transport/wire.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "platform/transport/proto_values.hpp"

namespace wattle::platform {
namespace {

using ProtoIds = google::protobuf::RepeatedField<std::uint64_t>;

constexpr std::string_view refused = "a message was refused";
/// Leaves room to add a chunk's size, in a signed file offset.
constexpr std::uint64_t most_log_bytes = std::numeric_limits<std::int64_t>::max() / 2;

void put(const Stamp& stamp, pb::Stamp& out) {
  out.set_epoch(stamp.epoch);
  out.set_boot(stamp.boot);
  out.set_generation(stamp.generation);
}

Stamp get(const pb::Stamp& in) { return {in.epoch(), in.boot(), in.generation()}; }

void put(const std::vector<AttemptId>& ids, ProtoIds& out) {
  for (const AttemptId id : ids) out.Add(number(id));
}

std::vector<AttemptId> get(const ProtoIds& in) {
  std::vector<AttemptId> ids;
  for (const std::uint64_t id : in) ids.push_back(AttemptId{id});
  return ids;
}

void put(const ShutdownRequest& request, pb::ShutdownRequest& out) {
  out.set_id(request.id);
  out.set_expires(ticks(request.expires));
  out.set_sleep(request.sleep);
  out.set_wake_mac(request.wake_mac);
}

ShutdownRequest get(const pb::ShutdownRequest& in, Inspector& check) {
  return {in.id(), check.time(in.expires()), in.sleep(), check.word(in.wake_mac(), "MAC address")};
}

void put(const ShutdownAnswer& answer, pb::ShutdownAnswer& out) {
  out.set_request(answer.request);
  for (const std::string& objection : answer.objections) out.add_objections(remark(objection));
}

ShutdownAnswer get(const pb::ShutdownAnswer& in) {
  ShutdownAnswer answer{.request = in.request()};
  for (const std::string& objection : in.objections()) answer.objections.push_back(remark(objection));
  return answer;
}

void enclose(const HostReport& report, pb::Envelope& envelope) {
  pb::HostReport& out = *envelope.mutable_report();
  put(report.stamp, *out.mutable_stamp());
  out.set_sent(ticks(report.sent));
  platform::put(report.facts, *out.mutable_facts());
  out.set_not_ready(remark(report.not_ready));
  for (const AttemptStatus& status : report.attempts) platform::put(status, *out.add_attempts());
  if (report.energy) platform::put(*report.energy, *out.mutable_energy());
  for (const Flow& flow : report.flows) {
    pb::Flow& added = *out.add_flows();
    added.set_attempt(number(flow.attempt));
    if (flow.peer) added.set_peer(number(*flow.peer));
    added.set_address(flow.address);
    added.set_port(flow.port);
    added.set_bits_per_second(flow.rate.value);
  }
  for (const MoveAnswer& answer : report.moves) {
    pb::MoveAnswer& added = *out.add_moves();
    added.set_attempt(number(answer.attempt));
    added.set_refusal(remark(answer.refusal));
  }
  if (report.shutdown) put(*report.shutdown, *out.mutable_shutdown());
  if (report.rehearsal) put(*report.rehearsal, *out.mutable_rehearsal());
  out.set_relay_trouble(remark(report.relay_trouble));
  out.set_gpus_in_outside_use(report.gpus_in_outside_use);
}

HostReport open(const pb::HostReport& in, Inspector& check) {
  HostReport report{.stamp = get(in.stamp()),
                    .sent = check.time(in.sent()),
                    .facts = platform::get(in.facts(), check),
                    .not_ready = remark(in.not_ready()),
                    .relay_trouble = remark(in.relay_trouble()),
                    .gpus_in_outside_use = check.gpus(in.gpus_in_outside_use())};
  for (const pb::AttemptStatus& status : in.attempts())
    report.attempts.push_back(platform::get(status, check));
  if (in.has_energy()) report.energy = platform::get(in.energy(), check);
  for (const pb::Flow& flow : in.flows())
    report.flows.push_back({.attempt = AttemptId{flow.attempt()},
                            .peer = flow.has_peer() ? std::optional(AttemptId{flow.peer()}) : std::nullopt,
                            .address = check.word(flow.address(), "address"),
                            .port = check.port(flow.port()),
                            .rate = check.rate(flow.bits_per_second())});
  for (const pb::MoveAnswer& answer : in.moves())
    report.moves.push_back({AttemptId{answer.attempt()}, remark(answer.refusal())});
  if (in.has_shutdown()) report.shutdown = get(in.shutdown());
  if (in.has_rehearsal()) report.rehearsal = get(in.rehearsal());
  return report;
}

void enclose(const HostOrders& orders, pb::Envelope& envelope) {
  pb::HostOrders& out = *envelope.mutable_orders();
  put(orders.stamp, *out.mutable_stamp());
  for (const Assignment& assignment : orders.run) platform::put(assignment, *out.add_run());
  put(orders.stop, *out.mutable_stop());
  put(orders.forget, *out.mutable_forget());
  put(orders.follow_logs, *out.mutable_follow_logs());
  put(orders.hand_over, *out.mutable_hand_over());
  for (const Arrival& arrival : orders.expect) platform::put(arrival, *out.add_expect());
  for (const Offer& offer : orders.offer) {
    pb::Offer& added = *out.add_offer();
    added.set_attempt(number(offer.attempt));
    added.set_key(offer.key);
  }
  for (const WakeOnLanSwitch& target : orders.wake) platform::put(target, *out.add_wake());
  if (orders.shutdown) put(*orders.shutdown, *out.mutable_shutdown());
  if (orders.rehearsal) put(*orders.rehearsal, *out.mutable_rehearsal());
  out.set_hands_off(orders.hands_off);
  out.set_scaling(orders.scaling);
  out.set_slot_us(orders.slot.count());
  out.set_heartbeat_us(orders.heartbeat.count());
}

HostOrders open(const pb::HostOrders& in, Inspector& check) {
  HostOrders orders{.stamp = get(in.stamp()),
                    .stop = get(in.stop()),
                    .hand_over = get(in.hand_over()),
                    .forget = get(in.forget()),
                    .follow_logs = get(in.follow_logs()),
                    .hands_off = in.hands_off(),
                    .scaling = check.word(in.scaling(), "scaling policy"),
                    .slot = check.span(in.slot_us()),
                    .heartbeat = check.span(in.heartbeat_us())};
  check.require(orders.slot > Duration::zero(), "slot");
  for (const pb::Assignment& assignment : in.run()) orders.run.push_back(platform::get(assignment, check));
  for (const pb::Arrival& arrival : in.expect()) orders.expect.push_back(platform::get(arrival, check));
  for (const pb::Offer& offer : in.offer())
    orders.offer.push_back({AttemptId{offer.attempt()}, check.word(offer.key(), "key")});
  for (const pb::WakeOnLanSwitch& target : in.wake()) orders.wake.push_back(platform::get(target, check));
  if (in.has_shutdown()) orders.shutdown = get(in.shutdown(), check);
  if (in.has_rehearsal()) orders.rehearsal = get(in.rehearsal(), check);
  return orders;
}

void enclose(const Enrol& enrol, pb::Envelope& envelope) {
  envelope.mutable_enrol()->set_public_key(enrol.key.bytes.data(), enrol.key.bytes.size());
  envelope.mutable_enrol()->set_hardware_id(enrol.hardware_id);
}

Enrol open(const pb::Enrol& in, Inspector& check) {
  const std::optional<PublicKey> key = public_key_from(in.public_key());
  check.require(key.has_value(), "public key");
  return {key.value_or(PublicKey{}), check.word(in.hardware_id(), "hardware id")};
}

void enclose(const LogChunk& chunk, pb::Envelope& envelope) {
  pb::LogChunk& out = *envelope.mutable_log_chunk();
  out.set_attempt(number(chunk.attempt));
  out.set_offset(chunk.offset);
  out.set_content(chunk.bytes);
}

LogChunk open(const pb::LogChunk& in, Inspector& check) {
  check.require(in.offset() <= most_log_bytes && std::ssize(in.content()) <= most_log_chunk_bytes.value,
                "size of a log");
  return {AttemptId{in.attempt()}, in.offset(), in.content()};
}

void enclose(const LogAck& ack, pb::Envelope& envelope) {
  pb::LogAck& out = *envelope.mutable_log_ack();
  out.set_attempt(number(ack.attempt));
  out.set_stored(ack.stored);
  out.set_refused(ack.refused);
}

LogAck open(const pb::LogAck& in, Inspector& check) {
  check.require(in.stored() <= most_log_bytes, "size of a log");
  return {AttemptId{in.attempt()}, in.stored(), in.refused()};
}

void enclose(const HistoryChunk& chunk, pb::Envelope& envelope) {
  pb::HistoryChunk& out = *envelope.mutable_history_chunk();
  out.set_stream(number(chunk.stream));
  out.set_after(ticks(chunk.after));
  for (const std::string& slice : chunk.slices) out.add_slices(slice);
  out.set_hardware_id(chunk.hardware_id);
}

HistoryChunk open(const pb::HistoryChunk& in, Inspector& check) {
  const bool is_small = std::cmp_less_equal(in.slices_size(), most_slices_per_chunk) &&
                        std::cmp_less_equal(in.ByteSizeLong(), most_history_chunk_bytes.value);
  check.require(is_small, "size of a history");
  if (!is_small) return {};
  return {StreamId{in.stream()},
          check.time(in.after()),
          {in.slices().begin(), in.slices().end()},
          check.word(in.hardware_id(), "hardware id")};
}

void enclose(const HistoryAck& ack, pb::Envelope& envelope) {
  envelope.mutable_history_ack()->set_stream(number(ack.stream));
  envelope.mutable_history_ack()->set_through(ticks(ack.through));
}

HistoryAck open(const pb::HistoryAck& in, Inspector& check) {
  return {StreamId{in.stream()}, check.time(in.through())};
}

void enclose(const ExecRequest& request, pb::Envelope& envelope) {
  pb::ExecRequest& out = *envelope.mutable_exec_request();
  out.set_session(number(request.session));
  out.set_attempt(number(request.attempt));
  out.mutable_command()->Add(request.command.begin(), request.command.end());
  out.set_input(request.input);
  out.set_terminal(request.terminal);
}

ExecRequest open(const pb::ExecRequest& in, Inspector& check) {
  check.require(!in.command().empty(), "command");
  return {SessionId{in.session()}, AttemptId{in.attempt()}, check.verbatim(in.command()), in.input(),
          in.terminal()};
}

void enclose(const ExecOutput& output, pb::Envelope& envelope) {
  pb::ExecOutput& out = *envelope.mutable_exec_output();
  out.set_session(number(output.session));
  out.set_offset(output.offset);
  out.set_content(output.bytes);
  out.set_input_taken(output.input_taken);
  if (output.exit_code) out.set_exit_code(*output.exit_code);
  out.set_failure(remark(output.failure));
}

ExecOutput open(const pb::ExecOutput& in, Inspector& check) {
  check.require(in.offset() <= most_log_bytes && std::ssize(in.content()) <= most_log_chunk_bytes.value,
                "size of an output");
  return {SessionId{in.session()},
          in.offset(),
          in.content(),
          in.input_taken(),
          in.has_exit_code() ? std::optional(in.exit_code()) : std::nullopt,
          remark(in.failure())};
}

void enclose(const ExecInput& input, pb::Envelope& envelope) {
  pb::ExecInput& out = *envelope.mutable_exec_input();
  out.set_session(number(input.session));
  out.set_output_taken(input.output_taken);
  out.set_content(input.bytes);
  out.set_ends(input.ends);
  out.set_rows(input.rows);
  out.set_columns(input.columns);
  out.set_closed(input.closed);
}

ExecInput open(const pb::ExecInput& in, Inspector& check) {
  const auto size = [&](std::uint32_t count) {
    return static_cast<std::uint16_t>(check.within(count, 0U, 65'535U, "size of a terminal"));
  };
  return {SessionId{in.session()}, in.output_taken(),  in.content(), in.ends(),
          size(in.rows()),         size(in.columns()), in.closed()};
}

void enclose(const RemoteCall& call, pb::Envelope& envelope) {
  envelope.mutable_remote_call()->set_id(call.id);
  envelope.mutable_remote_call()->set_request(call.request);
}

void enclose(const RemoteAnswer& answer, pb::Envelope& envelope) {
  pb::RemoteAnswer& out = *envelope.mutable_remote_answer();
  out.set_id(answer.id);
  out.set_content(answer.bytes);
  out.set_more(answer.more);
}

void enclose(const Enrolled& /*empty*/, pb::Envelope& envelope) { envelope.mutable_enrolled(); }

void enclose(const Refusal& refusal, pb::Envelope& envelope) {
  envelope.mutable_refusal()->set_reason(remark(refusal.reason));
}

template <class Message>
std::string sealed(const Message& message, ClusterId cluster) {
  pb::Envelope envelope;
  envelope.set_version(protocol_version);
  envelope.set_cluster(number(cluster));
  std::visit([&](const auto& body) { enclose(body, envelope); }, message);
  return envelope.SerializeAsString();
}

Result<pb::Envelope> unsealed(std::string_view bytes, ClusterId cluster) {
  pb::Envelope envelope;
  if (std::ssize(bytes) > most_message_bytes.value ||
      !envelope.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || envelope.version() == 0)
    return fail(std::string(refused), "it is not in wattle's protocol");
  if (envelope.version() != protocol_version)
    return fail(std::string(refused),
                fmt::format("it is in protocol version {}, not {}", envelope.version(), protocol_version),
                "upgrade the older of the agent and the coordinator");
  if (envelope.cluster() != number(cluster))
    return fail(std::string(refused), "it is meant for another cluster");
  return envelope;
}

template <class Message>
Result<Message> checked(const auto& body) {
  Inspector check;
  Message message = open(body, check);
  return check.verdict(std::move(message), refused);
}

tl::unexpected<Error> unexpected_kind() {
  return fail(std::string(refused), "it is of a kind not expected here");
}

}  // namespace

std::string encode(const ToCoordinator& message, ClusterId cluster) { return sealed(message, cluster); }
std::string encode(const ToAgent& message, ClusterId cluster) { return sealed(message, cluster); }

Result<ToCoordinator> decode_to_coordinator(std::string_view bytes, ClusterId cluster) {
  const auto envelope = unsealed(bytes, cluster);
  if (!envelope) return fail(envelope.error());
  if (envelope->has_report()) return checked<ToCoordinator>(envelope->report());
  if (envelope->has_enrol()) return checked<ToCoordinator>(envelope->enrol());
  if (envelope->has_log_chunk()) return checked<ToCoordinator>(envelope->log_chunk());
  if (envelope->has_history_chunk()) return checked<ToCoordinator>(envelope->history_chunk());
  if (envelope->has_exec_output()) return checked<ToCoordinator>(envelope->exec_output());
  if (const pb::RemoteCall& call = envelope->remote_call(); envelope->has_remote_call())
    return RemoteCall{call.id(), call.request()};
  return unexpected_kind();
}

Result<ToAgent> decode_to_agent(std::string_view bytes, ClusterId cluster) {
  const auto envelope = unsealed(bytes, cluster);
  if (!envelope) return fail(envelope.error());
  if (envelope->has_orders()) return checked<ToAgent>(envelope->orders());
  if (envelope->has_log_ack()) return checked<ToAgent>(envelope->log_ack());
  if (envelope->has_history_ack()) return checked<ToAgent>(envelope->history_ack());
  if (envelope->has_exec_request()) return checked<ToAgent>(envelope->exec_request());
  if (envelope->has_exec_input()) return checked<ToAgent>(envelope->exec_input());
  if (const pb::RemoteAnswer& answer = envelope->remote_answer(); envelope->has_remote_answer())
    return RemoteAnswer{answer.id(), answer.content(), answer.more()};
  if (envelope->has_enrolled()) return Enrolled{};
  if (envelope->has_refusal()) return Refusal{remark(envelope->refusal().reason())};
  return unexpected_kind();
}

}  // namespace wattle::platform
