#include "coordinator/daemon/front_desk.hpp"

#include <fmt/core.h>

#include "coordinator/daemon/request.hpp"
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

// No request nests deeper than a host's switch.
bool is_shallow(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > 4) throw std::invalid_argument("it is nested too deeply");
  return true;
}

}  // namespace

void FrontDesk::serve(Time now) {
  for (const platform::Call& call : server_.serve(now)) {
    const auto send_bytes = [this, id = call.id](std::string bytes) {
      server_.answer(id, std::move(bytes), platform::now());
    };
    const auto send = [send_bytes](const Json& line, std::string_view payload) {
      send_bytes(Request::as_line(line).append(payload));
    };
    const auto reject = [&](const std::exception& error) {
      send(Request::error_line({"the request is malformed", error.what(), ""}, true), {});
    };
    // Handlers read all their fields before they change anything, so a bad field leaves no trace.
    try {
      const Json body = Json::parse(call.request, is_shallow);
      dispatch({services_, access_.identify(call.caller), body, now, send, send_bytes});
    } catch (const Json::exception& error) {
      reject(error);
    } catch (const std::invalid_argument& error) {
      reject(error);
    }
  }
}

}  // namespace wattle::coordinator
