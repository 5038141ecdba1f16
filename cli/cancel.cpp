#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace wattle::cli {
namespace {

// Every number is checked first, so that a slip in one cancels none.
Fallible<Json> cancel(const Globals& globals, const std::vector<std::string>& jobs) {
  Client client(globals);
  std::vector<std::uint64_t> ids;
  for (const std::string& text : jobs) {
    const auto id = parse_job_id(text);
    if (!id) return failed(id.error());
    if (const auto job = client.call("job.show", {{"job", *id}, {"tasks", false}}); !job) return job;
    ids.push_back(*id);
  }
  Json answers = Json::array();
  for (const std::uint64_t id : ids) {
    const auto answer = client.call("job.cancel", {{"job", id}});
    if (!answer) return answer;
    answers.push_back(*answer);
  }
  return answers;
}

std::string render(const Json& answers) {
  std::string text;
  for (const Json& answer : answers) {
    text +=
        fmt::format("job {} {}\n", cell(answer.at("id")),
                    answer.at("already_finished").get<bool>() ? "had already ended" : "is being cancelled");
  }
  return text;
}

}  // namespace

void add_cancel(Options wattle) {
  Options command = wattle.subcommand("cancel", "Take jobs off the queue, and stop their containers");
  auto& jobs = command.state<std::vector<std::string>>();
  command.arguments("JOB", jobs, "The jobs' numbers");
  command.example("  wattle cancel 12 13");
  command.on_run([&](const Globals& globals) { return show(globals, cancel(globals, jobs), render); });
}

}  // namespace wattle::cli
