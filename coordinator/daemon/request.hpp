#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <map>
#include <string>

#include "coordinator/daemon/access.hpp"
#include "coordinator/daemon/services.hpp"
#include "coordinator/daemon/views.hpp"

namespace wattle::coordinator {

/// One call from the command line. Its handler answers it once, now or later.
struct Request {
  Services& services;
  User user;
  const Json& body;
  Time now;
  /// Sends a line of JSON, and any bytes after it.
  std::function<void(const Json& line, std::string_view payload)> send;
  /// For an answer that is too long to be put into words on the loop: it takes `as_line` of it.
  std::function<void(std::string bytes)> send_bytes;

  void answer(Json result) const { send({{"result", std::move(result)}}, {}); }
  /// For whatever changed something.
  void answer_once_stored(std::function<Json()> result) const {
    services.once_stored.emplace_back([send = send, result = std::move(result)] {
      send({{"result", result()}}, {});
    });
  }
  /// The request was sound, but cannot be met: the command exits with 1.
  void refuse(const Error& error) const { send(error_line(error, false), {}); }
  /// The request itself is wrong: the command exits with 2.
  void reject(const Error& error) const { send(error_line(error, true), {}); }

  static std::string as_line(const Json& line) {
    return line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  }
  static Json error_line(const Error& error, bool bad_input) {
    return {{"error",
             {{"what", error.what}, {"cause", error.cause}, {"cure", error.cure}, {"bad_input", bad_input}}}};
  }
};

/// For what the state machine logs under its owner's name: says so if it came under a remote key.
void note_use_of_key(const Request& request, Event event);

/// Calls `use` with the job that the request names, if the caller owns it or is an operator, and else
/// answers.
void with_own_job(const Request& request, const std::function<void(const Job&)>& use);

struct Command {
  AccessRole least_role = AccessRole::operate;
  bool changes_state = true;
  void (*handle)(const Request&) = nullptr;
};

using Commands = std::map<std::string, Command, std::less<>>;

void add_job_commands(Commands& commands);
void add_host_commands(Commands& commands);
void add_cluster_commands(Commands& commands);
void add_energy_commands(Commands& commands);
void add_history_commands(Commands& commands);
void add_exec_commands(Commands& commands);
void add_user_commands(Commands& commands);
void add_key_commands(Commands& commands);

}  // namespace wattle::coordinator
