#include <fmt/core.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::vector<std::string> jobs;
  std::string timeout;
};

Fallible<Json> await(Client& client, std::uint64_t id, Time give_up) {
  for (Pace pace;; pace.pause()) {
    auto job = client.call("job.show", {{"job", id}, {"tasks", false}});
    if (!job || job->at("finished").get<bool>()) return job;
    if (platform::now() >= give_up) {
      return failed(
          {{fmt::format("job {} is still {}", id, cell(job->at("state"))), cell(job->at("reason")), ""}});
    }
  }
}

Status wait(const Globals& globals, const Arguments& arguments) {
  Time give_up = never;
  if (!arguments.timeout.empty()) {
    const auto timeout = parse_duration(arguments.timeout);
    if (!timeout) return bad_input(timeout.error());
    give_up = platform::now() + *timeout;
  }
  std::vector<std::uint64_t> ids;
  for (const std::string& text : arguments.jobs) {
    const auto id = parse_job_id(text);
    if (!id) return failed(id.error());
    ids.push_back(*id);
  }

  Client client(globals);
  client.outlast_outages(give_up);
  Json finished = Json::array();
  int exit_code = 0;
  for (const std::uint64_t id : ids) {
    const auto job = await(client, id, give_up);
    if (!job) return failed(job.error());
    if (exit_code == 0) exit_code = job->at("exit_code");
    if (!globals.json)
      print_now(fmt::format("job {} {}: {}\n", id, cell(job->at("state")), cell(job->at("reason"))));
    finished.push_back(*job);
  }
  if (globals.json) print_json(finished);
  return exit_code;
}

}  // namespace

void add_wait(Options wattle) {
  Options command =
      wattle.subcommand("wait", "Wait for jobs to end, and exit with the code of the first that failed");
  auto& arguments = command.state<Arguments>();
  command.arguments("JOB", arguments.jobs, "The jobs' numbers");
  command.value("--timeout", arguments.timeout, "DURATION", "Give up after this long, with exit code 1");
  command.example("  wattle wait 12 13 --timeout 2h");
  command.on_run([&](const Globals& globals) { return wait(globals, arguments); });
}

}  // namespace wattle::cli
