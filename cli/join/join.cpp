#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "cli/join/commands.hpp"
#include "cli/join/local_agent.hpp"
#include "cli/join/token_input.hpp"
#include "cli/output.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/random.hpp"
#include "platform/transport/enrolment.hpp"

namespace wattle::cli {
namespace {

using platform::JoinAnswer;
using platform::JoinKind;
using platform::JoinRequest;

struct Arguments {
  std::string file;
  std::string coordinator;
  bool no_wait = false;
  bool replace = false;
  bool force = false;
  LocalAgentFlags agent;
};

Json outcome(const LocalAgent& agent, const platform::JoinToken& token, bool joined, bool changed) {
  return {{"name", token.host_name},
          {"coordinator", to_text(agent.as_dialled(token).coordinator)},
          {"joined", joined},
          {"changed", changed},
          {"agent_runs", agent.runs()}};
}

std::string in_words(const Json& outcome) {
  const std::string where =
      fmt::format("the cluster at {} as {}", cell(outcome.at("coordinator")), cell(outcome.at("name")));
  const bool runs = outcome.at("agent_runs");
  if (outcome.at("joined") == false)
    return fmt::format("This machine will join {}{}\n", where, runs ? "" : " once its agent starts");
  if (outcome.at("changed") == true) return fmt::format("This machine has joined {}\n", where);
  return fmt::format("This machine is in {} already{}\n", where, runs ? "" : ", but its agent does not run");
}

Result<> redirect(platform::JoinToken& token, const std::string& flag, const LocalAgent& agent) {
  if (flag.empty()) return {};
  const auto address = platform::parse_address(flag);
  if (!address) return fail("--coordinator: " + address.error().what, "", address.error().cure);
  if (agent.config.coordinator && *agent.config.coordinator != *address) {
    return fail("--coordinator would have no effect",
                "the agent's configuration names " + to_text(*agent.config.coordinator),
                "change or remove `coordinator` under [cluster] there");
  }
  token.coordinator = *address;
  token.fallbacks.clear();
  return {};
}

// It writes nothing, and needs no agent.
Fallible<Json> confirm(const LocalAgent& agent, platform::Identity identity, bool asks_coordinator) {
  identity.token = agent.as_dialled(identity.token);
  for (const Time deadline = platform::now() + agent.timeout; asks_coordinator;) {
    const auto reception = platform::knock(identity);
    if (reception) break;
    if (reception.error().is_final || platform::now() >= deadline) return failed({reception.error().error});
    std::this_thread::sleep_for(500ms);
  }
  return outcome(agent, identity.token, true, false);
}

Fallible<Json> hand_over(const LocalAgent& agent, JoinRequest request, bool waits) {
  const auto waiting = platform::read_join_request(agent.folder).value_or(std::nullopt);
  if (waiting) request.id = waiting->id;
  // One that is waited for is made afresh, so that the agent tries at once and no old trouble is told.
  const bool is_new = waits || waiting != request;
  if (is_new) {
    request.id = platform::random_number();
    std::error_code ignored;
    if (!std::filesystem::exists(agent.folder, ignored))
      if (const auto made = platform::lock_state_folder(agent.folder); !made) return failed({made.error()});
    if (const auto written = platform::write_join_request(agent.folder, request); !written)
      return failed({written.error()});
  }
  if (!waits) return outcome(agent, *request.token, false, is_new);

  JoinAnswer answer = agent.await_answer(request.id);
  if (answer.state == JoinAnswer::State::trying)
    answer.trouble.cure += ". The token stays here, and the agent joins as soon as it can";
  if (answer.state != JoinAnswer::State::done) return failed({answer.trouble});
  const auto identity = platform::read_identity(agent.folder);
  if (!identity) return failed({identity.error()});
  return outcome(agent, identity->token, true, true);
}

Fallible<Json> join(const Arguments& arguments) {
  auto token = read_token(arguments.file);
  if (!token) return bad_input(token.error());
  const auto agent = arguments.agent.find();
  if (!agent) return failed(agent.error());
  if (const auto set = redirect(*token, arguments.coordinator, *agent); !set) return bad_input(set.error());
  const auto kind = platform::judge_join(agent->folder, *token, arguments.replace);
  if (!kind) return failed({kind.error()});

  if (const auto identity = platform::read_identity(agent->folder); identity && *kind == JoinKind::again) {
    const bool moves = !arguments.coordinator.empty() && !agent->config.coordinator &&
                       token->coordinator != identity->token.coordinator;
    if (!moves) return confirm(*agent, *identity, !arguments.no_wait);
  }
  return hand_over(*agent, {.token = *token, .replace = arguments.replace, .force = arguments.force},
                   !arguments.no_wait);
}

}  // namespace

void add_join(Options wattle) {
  Options command = wattle.subcommand("join", "Join this machine to a cluster, with a token from `host add`");
  auto& arguments = command.state<Arguments>();
  command.argument("FILE", arguments.file, "The file that holds the token; by default, standard input",
                   false);
  command.value("--coordinator", arguments.coordinator, "HOST:PORT",
                "Reach the coordinator here from now on, whatever the token says");
  command.flag("--no-wait", arguments.no_wait, "Only leave the token for the agent, which may start later");
  command.flag("--replace", arguments.replace, "Even if it is in another cluster, or has another name");
  command.flag("--force", arguments.force, "With --replace: even while it runs tasks");
  arguments.agent.declare(command);
  command.lacks({"--token"}, "pipe the token in, or name a file that holds it");
  command.example(
      "  wattle host add node1 | ssh node1 sudo wattle join\n"
      "  sudo wattle join node1.token --coordinator 10.0.0.1:7420");
  command.on_run([&arguments](const Globals& globals) { return show(globals, join(arguments), in_words); });
}

}  // namespace wattle::cli
