#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/log_reader.hpp"
#include "cli/output.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  std::string job;
  std::string task;
  bool follow = false;
  bool raw = false;
};

// A host sends a running task's output only once someone asks, so a single look must give it a moment.
constexpr Duration first_news_time = 2s;
constexpr Duration quiet_time = 700ms;

// "frame" names all the copies of that task, and "frame[2]" one of them.
std::vector<Json> tasks_named(const Json& job, const std::string& name) {
  std::vector<Json> tasks;
  for (const Json& task : job.at("tasks")) {
    const auto own = task.at("name").get<std::string>();
    if (name.empty() || own == name || own.starts_with(name + '[')) tasks.push_back(task);
  }
  return tasks;
}

// One that is moving has run, though its latest attempt has not started.
bool has_run(const Json& job) {
  const Json& tasks = job.at("tasks");
  return !job.at("started").is_null() || std::any_of(tasks.begin(), tasks.end(), [](const Json& task) {
    return !task.value("move", Json()).is_null() || task.value("cpu_seconds", 0.0) > 0;
  });
}

Status logs(const Globals& globals, const Arguments& arguments) {
  const auto id = parse_job_id(arguments.job);
  if (!id) return failed(id.error());
  Client client(globals);
  const auto job = client.call("job.show", {{"job", *id}});
  if (!job) return failed(job.error());
  const std::vector<Json> tasks = tasks_named(*job, arguments.task);
  if (tasks.empty()) {
    return bad_input({fmt::format("job {} has no task \"{}\"", *id, arguments.task), "",
                      fmt::format("`wattle status {}` lists them", *id)});
  }

  if (!has_run(*job) && (!arguments.follow || job->at("finished").get<bool>())) {
    fmt::print(stderr, "wattle: job {} has not run: {}\n", *id, cell(job->at("reason")));
  }
  if (arguments.follow) client.outlast_outages();
  LogReader reader(client, *id, tasks, globals.json, arguments.raw);
  const Time last_look = platform::now() + (job->at("state") == "running" ? first_news_time : 0s);
  Time stop_at = last_look;
  for (Pace pace; output_error() == 0; pace.pause()) {
    const auto news = reader.catch_up();
    if (!news) return failed(news.error());
    if (*news) stop_at = std::min(last_look, platform::now() + quiet_time);
    if (reader.finished() || (!arguments.follow && platform::now() >= stop_at)) break;
  }
  reader.flush();
  return 0;
}

}  // namespace

void add_logs(Options wattle) {
  Options command = wattle.subcommand("logs", "Print a job's output, even while its host is off");
  auto& arguments = command.state<Arguments>();
  command.argument("JOB", arguments.job, "The job's number");
  command.flag("-f,--follow", arguments.follow, "Keep printing until the job ends");
  command.value("--task", arguments.task, "NAME", "Only this task, such as frame or frame[2]");
  command.flag("--raw", arguments.raw, "Pass colours and other control characters on to the terminal");
  command.example(
      "  wattle logs --follow 12\n"
      "  wattle logs 12 --task 'frame[2]'");
  command.on_run([&](const Globals& globals) { return logs(globals, arguments); });
}

}  // namespace wattle::cli
