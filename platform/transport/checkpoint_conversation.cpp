#include "platform/transport/checkpoint_conversation.hpp"

#include <fmt/core.h>

#include "platform/clock.hpp"
#include "platform/transport/checkpoint_protocol.hpp"

namespace wattle::platform {
namespace {

namespace protocol = checkpoint_protocol;

constexpr Duration retry_pause = 100ms;
constexpr int connections_per_patience = 4;
constexpr std::size_t longest_reason = 300;
constexpr const char* check_the_way =
    "let hosts reach that port through the firewall, or correct [migration] advertise there";

enum AnswerFrame { protocol_name, question, status, payload, answer_frames };

}  // namespace

CheckpointConversation::CheckpointConversation(const CheckpointRequest& request, const std::stop_token& stop)
    : request_(request),
      stop_(stop),
      ring_(stop, [this] { bell_.post([] {}); }),
      trouble_(error("nothing answers there", check_the_way).value()) {}

tl::unexpected<Error> CheckpointConversation::error(std::string cause, std::string cure) const {
  return fail("cannot fetch from the agent at " + printable(request_.source.endpoint), std::move(cause),
              std::move(cure));
}

void CheckpointConversation::ask(std::string_view verb, Bytes offset) {
  open_.push_back(fmt::format("{} {} {}", verb, number(request_.attempt), offset.value));
  if (dialer_) send_frames(dialer_->socket(), {protocol::name, open_.back()});
}

Result<std::string> CheckpointConversation::answer_to(std::string_view verb) {
  ask(verb);
  return answer().map([](const zmq::message_t& bytes) { return bytes.to_string(); });
}

Result<zmq::message_t> CheckpointConversation::answer() {
  const Time give_up_at = now() + request_.patience;
  if (dialer_) redial_at_ = now() + request_.patience / connections_per_patience;
  while (!stop_.stop_requested()) {
    auto received = receive();
    if (!received) return fail(received.error());
    if (*received) return std::move(**received);
    note_events();
    if (now() >= redial_at_ && admitted_)
      hang_up("it has stopped answering", "check the network, and its disk");
    if (now() >= give_up_at) return fail(trouble_);
    if (const auto connected = now() >= redial_at_ ? connect() : Result<>{}; !connected)
      return fail(connected.error());
    std::vector<Watch> watches = dialer_ ? dialer_->watches() : std::vector<Watch>{};
    watches.push_back({.fd = bell_.fd()});
    poll(watches, std::min(redial_at_, give_up_at));
  }
  return error("this agent has called it off");
}

Result<std::optional<zmq::message_t>> CheckpointConversation::receive() {
  auto frames = dialer_ ? receive_frames(dialer_->socket()) : std::vector<zmq::message_t>{};
  if (frames.empty()) return std::nullopt;
  if (frames[protocol_name].to_string_view() != protocol::name || frames.size() != answer_frames) {
    return error(fmt::format("it speaks {}, and this one \"{}\"",
                             in_quotes(frames[protocol_name].to_string_view()), protocol::name),
                 "run the same version of wattle-agent on both hosts");
  }
  const std::string_view verdict = frames[status].to_string_view();
  if (frames[question].to_string_view() != open_.front()) {
    hang_up("it leaves questions unanswered");
    return std::nullopt;
  }
  if (verdict == protocol::status::ok) {
    open_.pop_front();
    return std::move(frames[payload]);
  }
  std::string why = shortened(frames[payload].to_string_view(), longest_reason);
  if (verdict != protocol::status::later) return error(std::move(why));
  hang_up(std::move(why));
  return std::nullopt;
}

Result<> CheckpointConversation::connect() {
  const auto address = parse_address(request_.source.endpoint);
  if (!address) return error(address.error().what, "correct [migration] advertise there");
  const auto key = parse_public_key(request_.source.key);
  if (!key) return error(key.error().what);
  try {
    if (!context_) context_.emplace();
    dialer_.emplace(*context_, *address, *key, request_.keys);
    dialer_->socket().set(zmq::sockopt::maxmsgsize, (protocol::chunk_size + 1_KiB).value);
    dialer_->dial();
  } catch (const zmq::error_t& thrown) {
    return error(thrown.what());
  }
  for (const std::string& text : open_) send_frames(dialer_->socket(), {protocol::name, text});
  redial_at_ = now() + request_.patience / connections_per_patience;
  return {};
}

void CheckpointConversation::note_events() {
  while (const auto event = dialer_ ? dialer_->next_event() : std::nullopt) {
    if (event == Dialer::Event::admitted) {
      admitted_ = true;
    } else if (event == Dialer::Event::key_refused) {
      hang_up("it offers nothing to this host");
    } else if (admitted_) {
      hang_up("the connection was cut", "check that it runs, and the network");
    } else {
      hang_up("what answers there does not hold its key", check_the_way);
    }
  }
}

void CheckpointConversation::hang_up(std::string cause, std::string cure) {
  trouble_ = error(std::move(cause), std::move(cure)).value();
  dialer_.reset();
  admitted_ = false;
  redial_at_ = now() + retry_pause;
}

}  // namespace wattle::platform
