#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "agent/host/frames/frame_reader.hpp"
#include "cli/audit/host_watch.hpp"
#include "cli/audit/workload.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/profile/stress_plan.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/host_name.hpp"
#include "platform/process.hpp"
#include "platform/signals.hpp"
#include "report/numbers.hpp"
#include "report/table.hpp"

namespace wattle::cli {
namespace {

constexpr int readings_in_a_frame = 10;
constexpr std::uint32_t most_runs = 1000;

struct Arguments {
  LocalFlags local;
  std::string output;
  std::uint32_t runs = 72;
  std::string duration = "100s";
  std::string frame = to_text(frame_length);
  std::string folder = "/var/tmp";
  bool force = false;
};

struct Pace {
  Duration run{};
  Duration frame{};
};

Result<Pace> pace_of(const Arguments& arguments) {
  const auto run = parse_duration(arguments.duration);
  if (!run) return fail("--duration", describe(run.error()));
  const auto frame = parse_duration(arguments.frame);
  if (!frame) return fail("--frame", describe(frame.error()));
  if (*frame < 500ms || *frame > *run || *run > 1h)
    return fail("the times do not fit", "", "give a --frame from 500ms up to --duration, and that up to 1h");
  if (arguments.runs == 0 || arguments.runs > most_runs)
    return fail(fmt::format("--runs must be 1 to {}", most_runs));
  if (arguments.output.empty()) return fail("--output is required", "", "name a new file for the frames");
  if (::access((arguments.folder + "/.").c_str(), W_OK) != 0)
    return fail("--temp-path: cannot write in " + in_quotes(arguments.folder), errno_text(errno));
  return Pace{*run, *frame};
}

Result<> check_host(const HostWatch& watch, bool force) {
  const agent::Sampler& sampler = watch.sampler();
  if (sampler.meter().source() == EnergySource::model)
    return fail("this host has no power sensor to learn from", "",
                "`wattle sensors` shows what was looked for");
  if (!platform::run({.argv = {"stress-ng", "--version"}}))
    return fail("cannot run stress-ng", "", "install it");
  if (force) return {};
  if (sampler.meter().scope() != EnergyScope::host)
    return fail("the only sensor is RAPL", "it counts the CPUs, and a model stands for the whole host",
                "use a BMC or a metered plug, or give --force to record anyway");
  if (std::ranges::any_of(sampler.containers(), &agent::SampledContainer::running))
    return fail("containers run here", "profiling takes all cores and half of the free memory",
                "drain the host first, or give --force");
  return {};
}

/// Writes each frame as it is whole, so that an interrupted profile keeps all so far.
class Recorder {
 public:
  Recorder(HostWatch& watch, const platform::Signals& signals, platform::Fd output, Pace pace)
      : watch_(watch),
        signals_(signals),
        output_(std::move(output)),
        pace_(pace),
        reader_(watch.sampler().machine()) {}

  Result<> write(const std::string& line) const {
    if (platform::write_all(output_.get(), line + '\n')) return {};
    return fail("cannot write the frames", errno_text(errno), "check that the disk has room");
  }

  /// Without `argv`, it records the idle host.
  Result<> record(const StressRun& run) {
    Workload stress(run.argv);
    if (!run.argv.empty())
      if (const auto started = stress.start(); !started) return fail(started.error().error);
    watch_.sample();
    reader_.read({});
    Result<> written;
    for (auto left = pace_.run / pace_.frame; left > 0 && written && !signal; --left)
      written = record_frame(run.name);
    if (run.argv.empty()) return written;

    if (signal || !written) stress.signal(SIGINT);
    std::optional<Workload::End> end;
    while (!(end = stress.reap())) watch_.wait(platform::now() + 50ms, {});
    if (end->exit_code == 0 || signal || !written) return written;
    return fail(fmt::format("stress-ng failed in {}, with code {}", run.name, end->exit_code), "",
                fmt::format("try `{}` to see why", printable(fmt::format("{}", fmt::join(run.argv, " ")))));
  }

  std::optional<int> signal;
  std::uint64_t frames = 0;
  std::uint64_t without_power = 0;
  std::optional<Watts> least;
  Watts most;

 private:
  Result<> record_frame(const std::string& workload) {
    const Time begun = platform::now();
    std::vector<Watts> readings;
    HostEnergy sum;
    for (int reading = 1; reading <= readings_in_a_frame; ++reading) {
      watch_.wait(begun + pace_.frame * reading / readings_in_a_frame, {{.fd = signals_.fd()}});
      signal = signals_.take();
      if (signal) return {};
      const std::optional<HostEnergy> energy = watch_.sample().energy;
      if (!energy || energy->metered <= Duration::zero()) continue;
      readings.push_back(energy->total() / energy->metered);
      sum += *energy;
    }
    const Frame frame = reader_.read(platform::now() - begun);
    if (sum.metered < pace_.frame / 2) {
      ++without_power;
      return {};
    }
    const auto [low, high] = std::ranges::minmax(readings);
    least = std::min(least.value_or(low), low);
    most = std::max(most, high);
    ++frames;
    std::string line =
        fmt::format("{},{},{},{},{:.2f},{:.2f},{:.2f}", frames_version, machine_, workload,
                    to_text(frame.cores), low.value, (sum.total() / sum.metered).value, high.value);
    for (const std::optional<float>& metric : frame.metrics)
      line += metric ? fmt::format(",{:.4f}", *metric) : ",";
    return write(line);
  }

  HostWatch& watch_;
  const platform::Signals& signals_;
  platform::Fd output_;
  Pace pace_;
  agent::FrameReader reader_;
  std::string machine_ = report::csv_cell(platform::own_host_name());
};

std::vector<StressRun> plan_for(const Arguments& arguments, Pace pace, const agent::Machine& machine) {
  const Bytes free =
      machine.machine_memory - agent::machine_memory_in_use(machine.roots.procfs).value_or(Bytes{});
  std::vector<StressRun> plan =
      stress_plan(arguments.runs, pace.run, {machine.machine_cores, free * 0.5, arguments.folder});
  plan.insert(plan.begin(), StressRun{"idle"});
  return plan;
}

Status sum_up(const Recorder& recorder, const Arguments& arguments, EnergySource source,
              const Globals& globals) {
  if (recorder.frames == 0 && !recorder.signal)
    return failed(
        {{"the sensor gave no readings", "", "check it with `wattle sensors`, or give a longer --frame"}});
  if (globals.json) {
    print_json({{"output", arguments.output},
                {"finished", !recorder.signal},
                {"source", name_of(source)},
                {"frames", recorder.frames},
                {"frames_without_power", recorder.without_power},
                {"least_watts", recorder.least ? Json(recorder.least->value) : Json()},
                {"most_watts", recorder.least ? Json(recorder.most.value) : Json()}});
  } else if (recorder.least) {
    print_now(
        fmt::format("{} from {:.0f} to {:.0f} W ({}); {} left out for lack of a reading.\n"
                    "Next: wattle-train gnn --frames {} --output gnn.safetensors\n",
                    report::counted(recorder.frames, "frame"), recorder.least->value, recorder.most.value,
                    name_of(source), recorder.without_power, printable(arguments.output)));
  }
  return recorder.signal ? 128 + *recorder.signal : 0;
}

Status profile(const Arguments& arguments, const Globals& globals) {
  const auto pace = pace_of(arguments);
  if (!pace) return bad_input(pace.error());
  const auto setup = read_local_setup(arguments.local);
  if (!setup) return failed(setup.error());
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, the exit code of stress-ng would be lost.
  const auto signals = platform::Signals::catching({SIGINT, SIGTERM, SIGHUP});
  if (!signals) return failed({signals.error()});
  HostWatch watch(*setup, agent::Sensors::Preference::widest);
  if (const auto fit = check_host(watch, arguments.force); !fit) return failed({fit.error()});
  platform::Fd output(::open(arguments.output.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!output)
    return bad_input({"cannot write " + in_quotes(arguments.output), errno_text(errno), "name a new file"});

  const std::vector<StressRun> plan = plan_for(arguments, *pace, watch.sampler().machine());
  Recorder recorder(watch, *signals, std::move(output), *pace);
  Result<> done = recorder.write(fmt::format(
      "version,machine,workload,cores,least_watts,mean_watts,most_watts,{}", fmt::join(metric_names, ",")));
  for (std::size_t run = 0; run < plan.size() && done && !recorder.signal; ++run) {
    fmt::print(stderr, "{} ({} of {}), about {} left\n", plan[run].name, run + 1, plan.size(),
               rounded(pace->run * static_cast<std::int64_t>(plan.size() - run)));
    done = recorder.record(plan[run]);
  }
  if (!done) return failed({done.error()});
  return sum_up(recorder, arguments, watch.sampler().meter().source(), globals);
}

}  // namespace

void add_profile(Options wattle) {
  Options command =
      wattle.subcommand("profile", "Load this host with stress-ng, and record frames for the power network");
  auto& arguments = command.state<Arguments>();
  command.value("-o,--output", arguments.output, "OUT.csv", "A new file for the frames");
  command.value("--runs", arguments.runs, "This many runs, after one of the idle host (72)");
  command.value("-d,--duration", arguments.duration, "TIME", "Of each run (100s)");
  command.value("--frame", arguments.frame, "TIME", "Of each frame (10s)");
  command.value("--temp-path", arguments.folder, "DIR", "Where the I/O runs write up to 512 MiB (/var/tmp)");
  command.flag("--force", arguments.force,
               "Go on although containers run, or the sensor covers only the CPUs");
  add_local_flags(command, arguments.local);
  command.example(
      "  sudo wattle profile --output ash.csv\nThat takes two hours. Ctrl-C keeps the frames so far.");
  command.on_run([&arguments](const Globals& globals) { return profile(arguments, globals); });
}

}  // namespace wattle::cli
