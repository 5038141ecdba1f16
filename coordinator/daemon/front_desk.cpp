#include "coordinator/daemon/front_desk.hpp"

#include <fmt/core.h>

#include <cmath>

#include "coordinator/daemon/request.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/clock.hpp"

namespace wattle::coordinator {
namespace {

Commands all_commands() {
  Commands commands;
  add_job_commands(commands);
  add_host_commands(commands);
  add_cluster_commands(commands);
  add_energy_commands(commands);
  add_history_commands(commands);
  add_exec_commands(commands);
  add_user_commands(commands);
  add_key_commands(commands);
  return commands;
}

void dispatch(const Request& request) {
  static const Commands commands = all_commands();
  const auto found = commands.find(request.body.at("command").get<std::string>());
  if (found == commands.end() || request.body.at("version").get<int>() > platform::control_version) {
    return request.refuse(
        {fmt::format("the coordinator, at version {}, does not know this request", version()), "",
         "upgrade it"});
  }
  const Command& command = found->second;
  if (request.user.role < command.least_role && !request.user.key.empty())
    return request.refuse({fmt::format("the key {} may not do that", request.user.key), "",
                           "ask an operator for one with a higher role"});
  if (request.user.role < command.least_role) {
    return request.refuse(
        {fmt::format("the user {} may not do that", request.user.owner.name), "",
         fmt::format("run it as root, or join the group that the coordinator's [access] names as {}",
                     command.least_role == AccessRole::submit ? "submit_group" : "operator_group")});
  }
  if (command.changes_state && request.services.store_trouble)
    return request.refuse(*request.services.store_trouble);
  command.handle(request);
}

// The library would convert 1e308 to any integer that it is asked for, and the result is undefined.
void make_whole(Json& number) {
  constexpr double largest_exact = 0x1p53;
  const double value = number.get<double>();
  if (std::abs(value) > largest_exact || value != std::trunc(value))
    throw std::invalid_argument("it has a number that is not whole, or too large");
  number = static_cast<std::int64_t>(value);
}

// No request nests deeper than a host's switch, or has more parts than a command has words.
Json parse_request(const std::string& text) {
  return Json::parse(text, [parts = 0](int depth, Json::parse_event_t /*event*/, Json& value) mutable {
    if (depth > 4) throw std::invalid_argument("it is nested too deeply");
    if (++parts > 10'000) throw std::invalid_argument("it has too many parts");
    // Only the steps of a price or carbon series have fractions.
    if (depth < 3 && value.is_number_float()) make_whole(value);
    return true;
  });
}

std::string too_large() {
  return Request::as_line(Request::error_line(
      {fmt::format("the request is larger than {}", to_text(platform::most_request_bytes)),
       "or several large ones have come at once", "send less"},
      true));
}

}  // namespace

void FrontDesk::handle(const User& user, const std::string& request, Time now,
                       const std::function<void(std::string)>& send_bytes) {
  const auto send = [send_bytes](const Json& line, std::string_view payload) {
    send_bytes(Request::as_line(line).append(payload));
  };
  const auto reject = [&](const std::exception& error) {
    send(Request::error_line({"the request is malformed", shortened(error.what(), 300), ""}, true), {});
  };
  // Handlers read all their fields before they change anything, so a bad field leaves no trace.
  try {
    const Json body = parse_request(request);
    dispatch({services_, user, body, now, send, send_bytes});
  } catch (const Json::exception& error) {
    reject(error);
  } catch (const std::invalid_argument& error) {
    reject(error);
  }
}

void FrontDesk::serve(Time now) {
  for (const platform::Call& call : server_.serve(now)) {
    const auto send_bytes = [this, id = call.id](std::string bytes) {
      server_.answer(id, std::move(bytes), platform::now());
    };
    if (call.too_large)
      send_bytes(too_large());
    else
      handle(access_.identify(call.caller), call.request, now, send_bytes);
  }
}

void FrontDesk::serve_remote(const RemoteKey& key, const std::string& request,
                             const std::function<void(std::string)>& send_bytes) {
  const Time now = platform::now();
  if (std::ssize(request) > platform::most_request_bytes.value) return send_bytes(too_large());
  const auto user = access_.identify(key, now);
  if (!user) return send_bytes(Request::as_line(Request::error_line(user.error(), false)));
  handle(*user, request, now, send_bytes);
}

}  // namespace wattle::coordinator
