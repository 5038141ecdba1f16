#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/join/commands.hpp"
#include "cli/join/local_agent.hpp"
#include "cli/output.hpp"
#include "platform/config/agent_paths.hpp"
#include "platform/files.hpp"
#include "platform/random.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  bool force = false;
  LocalAgentFlags agent;
};

Result<> ask_agent(const LocalAgent& agent, bool force) {
  const platform::JoinRequest request{.id = platform::random_number(), .force = force};
  if (auto written = platform::write_join_request(agent.folder, request); !written) return written;
  const platform::JoinAnswer answer = agent.await_answer(request.id);
  // It must not take effect at some later start.
  platform::remove_join_request(agent.folder, request.id);
  if (answer.state != platform::JoinAnswer::State::done) return fail(answer.trouble);
  return {};
}

Result<> leave_without_agent(const LocalAgent& agent, const std::optional<platform::JoinRequest>& waiting) {
  const auto lock = platform::lock_state_folder(agent.folder);
  if (!lock) return fail(lock.error());
  platform::remove_join_request(agent.folder, waiting ? waiting->id : 0);
  return platform::pass_over(agent.folder, agent.config.token_file)
      .and_then([&] { return platform::forget_identity(agent.folder); })
      .and_then([&]() -> Result<> {
        std::error_code error;
        std::filesystem::remove(agent.folder / platform::hands_off_file, error);
        if (error) return fail("cannot end the hands-off state", error.message());
        return {};
      });
}

Fallible<Json> leave(const Arguments& arguments) {
  const auto agent = arguments.agent.find();
  if (!agent) return failed(agent.error());
  if (!arguments.agent.state_dir.empty() && !platform::may_exist(agent->folder))
    return bad_input({"there is no folder " + printable(agent->folder.native()), "", "check --state-dir"});
  const auto identity = platform::read_identity(agent->folder);
  const auto waiting = platform::read_join_request(agent->folder);
  const bool is_member = platform::has_identity(agent->folder);
  const bool changes = is_member || !waiting || *waiting || platform::pending_token(agent->folder) ||
                       platform::may_exist(agent->folder / platform::hands_off_file);
  Result<> left;
  if (changes && agent->runs()) {
    left = ask_agent(*agent, arguments.force);
  } else if (is_member && !arguments.force) {
    left = fail("cannot tell whether tasks run here", "no agent runs on " + printable(agent->folder.native()),
                "start it with `systemctl start wattle-agent`; if it has been removed, pass --force");
  } else if (changes) {
    left = leave_without_agent(*agent, waiting.value_or(std::nullopt));
  }
  if (!left) return failed({left.error()});
  return Json{{"name", identity ? Json(identity->token.host_name) : Json()}, {"changed", changes}};
}

std::string in_words(const Json& outcome) {
  if (outcome.at("name").is_null()) return "This machine is in no cluster\n";
  return fmt::format(
      "This machine has left its cluster, which lists it until `wattle host remove {}` is run there\n",
      cell(outcome.at("name")));
}

}  // namespace

void add_leave(Options wattle) {
  Options command = wattle.subcommand("leave", "Take this machine out of its cluster, and forget its key");
  auto& arguments = command.state<Arguments>();
  command.flag("--force", arguments.force, "Even while it runs tasks, or its agent is stopped");
  arguments.agent.declare(command);
  command.example("  wattle host remove node1 && ssh node1 sudo wattle leave");
  command.on_run([&arguments](const Globals& globals) { return show(globals, leave(arguments), in_words); });
}

}  // namespace wattle::cli
