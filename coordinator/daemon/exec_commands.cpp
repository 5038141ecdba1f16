#include <fmt/core.h>

#include <algorithm>

#include "coordinator/daemon/request.hpp"
#include "coordinator/logic/explain.hpp"
#include "core/text.hpp"
#include "platform/base64.hpp"
#include "platform/random.hpp"

namespace wattle::coordinator {
namespace {

// The one that is named, or else the only one that runs.
Result<const Task*> task_to_enter(const Request& request, const Job& job) {
  const std::string name = request.body.value("task", "");
  const std::string listing = fmt::format("`wattle status {}` lists them", number(job.record.id));
  std::vector<const Task*> tasks;
  for (const Task& task : job.tasks)
    if (name.empty() || task.name() == name || task.spec->name == name) tasks.push_back(&task);
  if (tasks.empty())
    return fail("the job has no task " + in_quotes(name), "",
                fmt::format("its first is {}; {}", job.tasks.front().name(), listing));
  const Task& first = *tasks.front();
  std::erase_if(tasks, [&](const Task* task) {
    return shown_state(request.services.logic.cluster(), *task) != TaskState::running ||
           task->phase != AttemptPhase::running;
  });
  if (tasks.empty())
    return fail(first.name() + " is not running", explain(request.services.logic, job, first, request.now));
  if (tasks.size() > 1)
    return fail(fmt::format("{} of its tasks run", tasks.size()), "", "name one with --task; " + listing);
  return tasks.front();
}

void open_in(const Request& request, const Job& job) {
  Services& services = request.services;
  const auto task = task_to_enter(request, job);
  if (!task) return request.refuse(task.error());
  const Host& host = services.logic.cluster().host(*(*task)->record.host);
  const platform::ExecRequest wish{.session = platform::SessionId{platform::random_number()},
                                   .attempt = *(*task)->record.attempt,
                                   .command = request.body.at("words").get<std::vector<std::string>>(),
                                   .input = request.body.value("input", false),
                                   .terminal = request.body.value("terminal", false)};
  const auto has_zero_byte = [](const std::string& word) { return word.find('\0') != std::string::npos; };
  if (wish.command.empty() || std::ranges::any_of(wish.command, has_zero_byte))
    return request.reject({"that is no command"});
  if (host.record.facts->task_format < 1)
    return request.refuse(
        {fmt::format("the agent of {} is too old for `wattle exec`", host.name()), "", "upgrade it"});
  if (const auto opened =
          services.exec_sessions.open(wish.session, request.user.owner.uid, host.id(), request.now);
      !opened)
    return request.refuse(opened.error());
  // Events are public, and so leave the command out.
  services.logic.log({.at = request.now,
                      .kind = "task.exec",
                      .actor = request.user.actor(),
                      .job = job.record.id,
                      .host = host.name(),
                      .text = (*task)->name() + " runs a command of `wattle exec`"});
  services.send_to_host(host.id(), wish);
  request.answer({{"session", number(wish.session)}});
}

void open(const Request& request) {
  with_own_job(request, [&](const Job& job) { open_in(request, job); });
}

void poll(const Request& request) {
  const Json& body = request.body;
  auto input = platform::from_base64(body.at("input").get<std::string>());
  if (!input) return request.reject({"the input is not in base 64"});
  const auto reply = request.services.exec_sessions.on_user(
      platform::SessionId{body.at("session").get<std::uint64_t>()}, request.user.owner.uid,
      {body.at("output_taken"), body.at("input_offset"), std::move(*input), body.at("input_ends"),
       body.at("rows"), body.at("columns")},
      request.now);
  if (!reply) return request.refuse(reply.error());
  const Json result{{"input_taken", reply->input_taken},
                    {"exit_code", reply->exit_code ? Json(*reply->exit_code) : Json()}};
  request.send({{"result", result}}, reply->output);
}

}  // namespace

void add_exec_commands(Commands& commands) {
  // These go by who owns the job.
  commands["exec.open"] = {AccessRole::view, false, open};
  commands["exec.poll"] = {AccessRole::view, false, poll};
}

}  // namespace wattle::coordinator
