#pragma once

#include <deque>
#include <functional>

#include "platform/mailbox.hpp"
#include "platform/transport/checkpoint_transfer.hpp"
#include "platform/transport/connection.hpp"

namespace wattle::platform {

/// A target's questions to the source, answered in order. After any trouble it connects afresh and repeats
/// those that are open, so its user sees only answers, or the error that outlasted the request's patience.
class CheckpointConversation {
 public:
  CheckpointConversation(const CheckpointRequest& request, const std::stop_token& stop);

  void ask(std::string_view verb, Bytes offset = {});
  /// To the oldest open question.
  Result<zmq::message_t> answer();
  Result<std::string> answer_to(std::string_view verb);

  [[nodiscard]] tl::unexpected<Error> error(std::string cause, std::string cure = {}) const;

 private:
  /// Nothing if none has come. An error is final.
  Result<std::optional<zmq::message_t>> receive();
  Result<> connect();
  void note_events();
  void hang_up(std::string cause, std::string cure = {});

  const CheckpointRequest& request_;
  std::stop_token stop_;
  Mailbox bell_;
  std::stop_callback<std::function<void()>> ring_;
  std::optional<zmq::context_t> context_;
  std::optional<Dialer> dialer_;
  std::deque<std::string> open_;
  bool admitted_ = false;
  Time redial_at_;  ///< Without a connection, when to make one; with one, when to give up on it.
  Error trouble_;
};

}  // namespace wattle::platform
