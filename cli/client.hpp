#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "cli/options.hpp"
#include "core/units.hpp"
#include "platform/transport/remote_control.hpp"

namespace wattle::cli {

using Json = nlohmann::ordered_json;

/// Talks to the coordinator. Once it has been reached, a call outlasts its restart: every request is safe
/// to repeat.
class Client {
 public:
  explicit Client(const Globals& globals);
  /// One that tries each call once, and waits no longer than `patience` for its answer.
  static Client impatient(const Globals& globals, Duration patience);

  Fallible<Json> call(std::string_view command, Json fields = Json::object());
  [[nodiscard]] const std::string& socket() const { return socket_; }
  /// Empty if it uses the socket.
  [[nodiscard]] const std::string& key_file() const { return key_file_; }
  /// Where it asks, for people to read: the socket, or the addresses in the key's file.
  [[nodiscard]] std::string place() const;
  /// The bytes that came after the last answer.
  [[nodiscard]] const std::string& payload() const { return payload_; }

  /// For commands that wait on a job anyway: an outage of any length is waited out, up to `until`.
  void outlast_outages(Time until = never) { patient_until_ = until; }
  /// For a question that may take the coordinator long.
  void wait_up_to(Duration span) { answer_time_ = span; }

 private:
  Fallible<std::string> exchange(const std::string& request);

  std::string socket_;
  std::string key_file_;
  std::shared_ptr<platform::RemoteControl> remote_;
  std::string payload_;
  bool reached_ = false;
  bool unanswered_ = false;  ///< A try at the latest request arrived, and got no answer.
  Duration answer_time_ = 20s;
  std::optional<Time> patient_until_;
};

bool coordinator_answers(const Globals& globals, Duration patience);

Fallible<std::uint64_t> parse_job_id(std::string_view text);

/// Hands over a job file's text, and returns the job's number once it is stored.
Fallible<std::uint64_t> submit_job(Client& client, const std::string& text, const std::string& file_name);

/// Sleeps between polls, for so small a share of the time waited that the end is never noticed much too late.
class Pace {
 public:
  void pause();

 private:
  Duration waited_{};
};

}  // namespace wattle::cli
