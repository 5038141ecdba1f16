#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "cli/audit/findings.hpp"
#include "cli/audit/host_watch.hpp"
#include "cli/commands.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/signals.hpp"

namespace wattle::cli {
namespace {

using Preference = agent::Sensors::Preference;

constexpr Duration usual_duration = 10s;
constexpr Duration least_duration = 100ms;
constexpr Duration sample_period = 1s;

struct Arguments {
  LocalFlags local;
  std::string duration;
  std::string by = "container";
  std::string output;
  std::vector<std::string> command;
};

Result<Duration> duration_of(const Arguments& arguments) {
  if (arguments.duration.empty()) return usual_duration;
  if (!arguments.command.empty())
    return fail("--duration does not go with a command", "that is measured until it ends",
                "leave one of them out");
  auto duration = parse_duration(arguments.duration);
  if (!duration) return fail("--duration", describe(duration.error()));
  if (*duration < least_duration)
    return fail("--duration is too short to measure", "", "give at least " + to_text(least_duration));
  return duration;
}

agent::Tally measure_for(Duration duration, HostWatch& watch, const platform::Signals& signals) {
  agent::Tally tally;
  const Time end = platform::now() + duration;
  for (bool interrupted = false; !interrupted && platform::now() < end;) {
    interrupted = watch.wait(std::min(end, platform::now() + sample_period), {{.fd = signals.fd()}});
    tally += watch.sample();
  }
  return tally;
}

Workload::End measure_until_done(const Workload& workload, HostWatch& watch, const platform::Signals& signals,
                                 agent::Tally& tally) {
  while (true) {
    watch.wait(platform::now() + sample_period, {{.fd = signals.fd()}});
    // The terminal sends its own signals to the command as well.
    while (const auto signal = signals.take())
      if (*signal == SIGTERM || *signal == SIGHUP) workload.signal(*signal);
    const auto end = workload.reap();
    tally += watch.sample();
    if (end) return *end;
  }
}

Fallible<platform::Fd> open_output(const Arguments& arguments, bool json) {
  // Like `time`, it leaves a command's own output alone.
  const int stream = arguments.command.empty() || json ? STDOUT_FILENO : STDERR_FILENO;
  platform::Fd output(arguments.output.empty()
                          ? ::fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                          : ::open(arguments.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!output) return bad_input({"cannot write " + in_quotes(arguments.output), errno_text(errno)});
  return output;
}

Failure with_hint(Failure failure, const Arguments& arguments) {
  if (parse_duration(arguments.command.front()))
    failure.error.cure = "to measure for a time, give it with --duration";
  return failure;
}

Status audit(const Arguments& arguments, const Globals& globals) {
  const auto duration = duration_of(arguments);
  if (!duration) return bad_input(duration.error());
  const auto grouping = AuditGrouping::parse(arguments.by);
  if (!grouping) return bad_input(grouping.error());
  const auto setup = read_local_setup(arguments.local);
  if (!setup) return failed(setup.error());
  const auto output = open_output(arguments, globals.json);
  if (!output) return failed(output.error());

  const bool timing = !arguments.command.empty();
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, the command's exit code would be lost.
  const auto signals = timing ? platform::Signals::catching({SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD})
                              : platform::Signals::catching({SIGINT, SIGTERM});
  if (!signals) return failed({signals.error()});
  Workload workload(arguments.command);
  HostWatch watch(*setup, timing ? Preference::finest : Preference::widest);

  AuditFindings findings{.grouping = *grouping};
  if (timing) {
    if (const auto started = workload.start(); !started) return failed(with_hint(started.error(), arguments));
    findings.command = {arguments.command, measure_until_done(workload, watch, *signals, findings.tally)};
  } else {
    if (::isatty(STDERR_FILENO) != 0)
      fmt::print(stderr, "Measuring for {}. Ctrl-C ends it early.\n", to_text(*duration));
    findings.tally = measure_for(*duration, watch, *signals);
  }
  watch.await_names();
  findings.origin = Origin::of(watch.sampler());
  findings.cpus = watch.cpus_apart();
  findings.shortcomings = watch.shortcomings();

  // After a command's own output it takes a line of its own, so that `tail -n 1` finds it.
  const std::string line_break = timing && arguments.output.empty() ? "\n" : "";
  const std::string text =
      globals.json
          ? line_break + as_json(findings).dump(timing ? -1 : 2, ' ', true, Json::error_handler_t::replace) +
                '\n'
          : as_text(findings);
  if (!platform::write_all(output->get(), text) && errno != EPIPE)
    return failed({{"cannot write the audit", errno_text(errno)}});
  if (timing) return findings.command->end.exit_code;
  return findings.tally.energy ? 0 : exit_failure;
}

}  // namespace

void add_audit(Options wattle) {
  Options command =
      wattle.subcommand("audit", "Show where this host's energy goes, or what one command costs");
  auto& arguments = command.state<Arguments>();
  command.value("-d,--duration", arguments.duration, "TIME",
                "How long to measure; " + to_text(usual_duration));
  command.value("--by", arguments.by, "KEY", "Group by container, image, project (Compose's) or label=NAME");
  command.value("-o,--output", arguments.output, "FILE", "Write the result there");
  add_local_flags(command, arguments.local);
  command.rest("COMMAND", "[-- COMMAND...]", arguments.command,
               "Run this, measure until it ends, and exit with its code");
  command.example("  wattle audit --duration 1m --by project\n  wattle audit -- make -j8");
  command.on_run([&arguments](const Globals& globals) { return audit(arguments, globals); });
}

}  // namespace wattle::cli
