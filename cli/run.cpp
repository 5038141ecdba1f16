#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "cli/commands.hpp"
#include "cli/log_reader.hpp"
#include "cli/output.hpp"
#include "cli/run_job.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

struct Arguments {
  RunFlags job;
  bool detach = false;
  bool remove = false;
  bool raw = false;
};

// Quicker starts need no word of explanation.
constexpr Duration explain_after = 3s;

volatile std::sig_atomic_t interrupted = 0;

// The first Ctrl-C cancels the job. It also brings back the default, so a second one ends this command.
void catch_one_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

std::array<char, 128> parting_words{};

// A reader that has seen enough, such as `head`, is no reason to end hours of work.
void say_on_broken_pipe_that_job_goes_on(std::uint64_t id) {
  fmt::format_to_n(parting_words.data(), parting_words.size() - 1,
                   "wattle: job {0} goes on; `wattle cancel {0}` ends it\n", id);
  std::signal(SIGPIPE, [](int) {
    [[maybe_unused]] const ssize_t written =
        write(STDERR_FILENO, parting_words.data(), std::strlen(parting_words.data()));
    _exit(128 + SIGPIPE);
  });
}

Fallible<Json> attend(Client& client, std::uint64_t id, LogReader& reader) {
  const Time explain_at = platform::now() + explain_after;
  Json explained_state;
  for (Pace pace;; pace.pause()) {
    if (interrupted != 0) {
      interrupted = 0;
      fmt::print(stderr, "wattle: cancelling job {}; interrupt again to stop waiting for that\n", id);
      if (const auto cancelled = client.call("job.cancel", {{"job", id}}); !cancelled) return cancelled;
    }
    auto job = client.call("job.show", {{"job", id}});
    if (!job) return job;
    if (const auto printed = reader.catch_up(); !printed) return failed(printed.error());
    if (job->at("finished").get<bool>()) return job;

    const Json& state = job->at("state");
    if (state != "running" && platform::now() >= explain_at &&
        std::exchange(explained_state, state) != state) {
      fmt::print(stderr, "wattle: job {} is {}: {}\n", id, cell(state), cell(job->at("reason")));
    }
  }
}

Status run(const Globals& globals, const Arguments& arguments) {
  const auto text = job_file_for(arguments.job);
  if (!text) return bad_input(text.error());
  Client client(globals);
  if (!arguments.detach) catch_one_interrupt();
  const auto id = submit_job(client, *text, "flags");
  if (!id) return failed(id.error());
  if (arguments.detach)
    return show(globals, Json{{"id", *id}}, [&](const Json&) { return fmt::format("{}\n", *id); });

  client.outlast_outages();
  say_on_broken_pipe_that_job_goes_on(*id);
  // With --json, standard output holds the finished job and nothing else.
  const auto tasks = globals.json ? Json{{"tasks", Json::array()}} : client.call("job.show", {{"job", *id}});
  if (!tasks) return failed(tasks.error());
  LogReader reader(client, *id, tasks->at("tasks"), false, arguments.raw);
  const auto job = attend(client, *id, reader);
  if (!job) return failed(job.error());
  if (globals.json) {
    print_json(*job);
  } else if (const Json& all = job->at("tasks");
             all.size() == 1 ? all[0].at("ending") != "exited" : job->at("state") != "done") {
    fmt::print(stderr, "wattle: job {}: {}\n", *id, cell(job->at("reason")));
  }
  return job->at("exit_code").get<int>();
}

}  // namespace

void add_run(Options wattle) {
  Options command =
      wattle.subcommand("run", "Run one container on the cluster, and pass on its output and exit code");
  auto& arguments = command.state<Arguments>();
  RunFlags& job = arguments.job;
  command.rest("IMAGE", "IMAGE [COMMAND...]", job.words, "The image, then the command and its arguments");
  command.value("--cpus", job.cpus, "CORES", "Guaranteed cores (1); it gets more while they are spare");
  command.value("--max-cpus", job.max_cpus, "CORES", "The most cores that it may get");
  command.value("-m,--memory", job.memory, "SIZE", "The memory limit (1g)");
  command.value("--gpus", job.gpus, "N", "Give it this many GPUs of its own");
  command.value("--shm-size", job.shm_size, "SIZE", "The size of /dev/shm (64m), which counts as memory");
  command.value("--array", job.array, "RANGE",
                "Run copies, told apart by WATTLE_INDEX: 100, 1-100, or 1-100%10");
  command.value("--deadline", job.deadline, "WHEN", "When it should be done: 2h, or 2027-01-05T08:00:00Z");
  command.value("--runtime", job.runtime, "DURATION", "How long you expect it to take at --cpus");
  command.value("--time-limit", job.time_limit, "DURATION", "Stop it after this long");
  command.value("--retries", job.retries, "Run it again this often if it fails or is lost");
  command.value("--migrate", job.migrate, "HOW",
                "Let it move to another host: restart or checkpoint (never)");
  command.value("--name", job.name, "NAME", "The job's name (the image's)");
  command.values("-e,--env", job.env, "NAME[=VALUE]", "Set a variable, or pass it on");
  job.submission.declare(command);
  command.value("-w,--workdir", job.workdir, "FOLDER", "Start the command in this folder of the container");
  command.values("-l,--label", job.labels, "NAME[=VALUE]", "Label its container; reports group by labels");
  command.values("-v,--volume", job.volumes, "SOURCE:TARGET[:ro]", "Mount a path of the host");
  command.values("--device", job.devices, "PATH", "Give it a device of the host");
  command.values("-p,--publish", job.ports, "HOST:CONTAINER[/udp]", "Publish a port");
  command.value("-u,--user", job.user, "USER", "Run as this user, if you may (yourself)");
  command.values("--host-label", job.host_labels, "NAME=VALUE", "Run only on a host with this label");
  command.flag("--service", job.service, "Start it again whenever it ends");
  command.value("--health-cmd", job.health.command, "SCRIPT",
                "Check it with this shell command; stop it if that keeps failing");
  command.value("--health-interval", job.health.interval, "DURATION", "Between two checks (30s)");
  command.value("--health-timeout", job.health.timeout, "DURATION", "For each check (10s)");
  command.value("--health-start-period", job.health.start_period, "DURATION",
                "Failures do not count while it starts (0s)");
  command.value("--health-retries", job.health.retries, "How many failures in a row stop it (3)");
  command.flag("--reject-if-full", job.reject_if_full, "Fail if there is no room, in place of waiting");
  command.flag("-d,--detach", arguments.detach, "Print the job's number, and do not wait");
  command.flag("--rm", arguments.remove, "Does nothing: containers are always removed");
  command.flag("--raw", arguments.raw, "Pass colours and other control characters on to the terminal");
  command.lacks(
      {"-i", "-t", "-it", "-ti", "--interactive", "--tty"},
      "a job has no input and no terminal; pass data with -v, or use `wattle exec -it` on a job that runs");
  command.lacks({"--restart"}, "use --service or --retries");
  command.lacks({"--network", "--net"},
                "each host chooses that, under [engine] in its agent's configuration");
  command.lacks({"--gres"}, "use --gpus N");
  command.lacks({"--dependency"}, "use --after or --after-any");
  command.lacks({"--cpus-per-task"}, "use --cpus");
  command.lacks({"--nice"}, "use a negative --priority");
  command.lacks({"--ipc"}, "use --shm-size");
  command.lacks({"--entrypoint"}, "build an image with that entry point");
  command.example(
      "  wattle run --cpus 2 --memory 4g --deadline 2h blender:4 render.sh\n"
      "  wattle run -d --gpus 1 --array 1-20%4 --env-file train.env -w /work trainer:2 ./train.sh\n"
      "  wattle run -d --service -p 8080:80 --health-cmd 'wget -qO- localhost' web:1");
  command.on_run([&](const Globals& globals) { return run(globals, arguments); });
}

}  // namespace wattle::cli
